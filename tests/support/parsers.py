"""The parsers that we wrote: how to call each, and the pieces that its inputs are made of.

Each may refuse its input in the way that it names, and in no other.
"""

import io
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from deskq_schemas.errors import DeskqError
from deskq_schemas.template import render, render_address
from deskq_sheets.cells import number_cell
from deskq_sheets.date_formats import EPOCH_1900
from deskq_sheets.json_files import lines_of_json
from deskq_sheets.table import rows_of_text
from deskq_worker.agent.conversation.replies import Vetter
from deskq_worker.agent.model import Call, Fault, Reply
from deskq_worker.agent.secrets import Secrets
from deskq_worker.agent.tools.plugins import load_toolbox
from deskq_worker.desktop.protocol import Impossible
from deskq_worker.desktop.systems.keys import shortcuts
from deskq_worker.models.offline.script import parse


@dataclass(frozen=True)
class Parser:
    parse: object
    refusal: type
    pieces: tuple

    def survives(self, text):
        with suppress(self.refusal):
            self.parse(text)


@cache
def _vetter():
    return Vetter(load_toolbox(()), Secrets({"A": "hunter"}), 1)


_TEMPLATE = "{{", "}}", "{", "}", " ", "a", "secret.", "totp.", "\n", "/", ".", "é"
_JSON = "{", "}", "[", "]", '"', ":", ",", '"x"', '"name"', '"arguments"', "1", " ", "\\", "hunter"
_STEPS = "type ", "click ", "press ", "wait ", '"', "“", "\\", " ", "+", "a", ",", "then", "9"
PARSERS = {
    "templates": Parser(
        lambda text: render(text, {"a": "b", "lines": [{}]}),
        ValueError,
        (*_TEMPLATE, "{{#lines}}", "{{/lines}}"),
    ),
    "cells": Parser(
        lambda text: (render("{{a}}", {"a": text}), render_address("http://a/{{a}}", {"a": text})),
        ValueError,
        _TEMPLATE,
    ),
    "key names": Parser(
        lambda text: shortcuts(text.split(","), "ctrl"),
        Impossible,
        ("ctrl", "+", ",", "a", " ", "left", "l", "_", "kp", "1", "İ"),
    ),
    "sheets": Parser(
        lambda text: list(rows_of_text(io.StringIO(f"a,b\n{text}"), ["a"])),
        DeskqError,
        (",", ";", '"', "\n", "\t", " ", "a", "b", "\0"),
    ),
    "number formats": Parser(
        lambda text: number_cell(-1234.567, text, EPOCH_1900),
        DeskqError,
        (
            "0",
            "#",
            "?",
            ".",
            ",",
            '"',
            "\\",
            "[",
            "]",
            ";",
            "%",
            "General",
            "/",
            "_",
            " ",
            "h",
            "<",
        ),
    ),
    "JSON files": Parser(
        lambda text: list(lines_of_json(io.StringIO(text), True)), DeskqError, (*_JSON, "\n")
    ),
    "answers": Parser(lambda text: _vetter().vet(Reply(text), True), Fault, (*_JSON, "json", "`")),
    "calls": Parser(
        lambda text: _vetter().vet(Reply("", (Call("1", "click", text),)), True), Fault, _JSON
    ),
    "offline steps": Parser(parse, ValueError, _STEPS),
}
