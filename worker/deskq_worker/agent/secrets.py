"""A job's secrets. The model knows their names; only the keyboard gets their values."""

import asyncio
import json
import re
import time
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, quote_plus

from deskq_schemas.one_time_codes import generator_for
from deskq_schemas.template import ONE_TIME_CODE, SECRET
from deskq_worker.agent.model import Reply
from deskq_worker.desktop.elements import Element
from deskq_worker.desktop.protocol import Impossible
from deskq_worker.desktop.secrecy.pieces import SHORTEST, Pieces

_CODE_LIFE_SECONDS = 8  # enough for a model to look once more and press Enter
_BEFORE_JSON = re.compile(r"\s*(FINISHED[:.]?\s*)?(?=[{[])")
_PROSE_FIELDS = ("text", "thinking", "reasoning_content", "summary")


def placeholder(name: str, kind: str = "secret") -> str:
    return f"{{{{{kind}.{name}}}}}"


class Secrets:
    def __init__(self, values: Mapping[str, str], seeds: Collection[str] = ()) -> None:
        """`seeds` are never typed, as the model could then read them off the screen."""
        self._values = values
        self._generators = {name: made for name in values if (made := generator_for(values[name]))}
        self.for_typing = [name for name in values if name not in seeds]
        self.for_codes = list(self._generators)
        self.codes: tuple[str, ...] = ()
        self.fields: set[str] = set()
        """The handles of those that have been given one."""
        self._pieces = Pieces(values.values())
        self._names = {
            spelling: name for name, value in values.items() for spelling in _spellings(value)
        }
        # Placeholders are matched too, so that no value is found inside one.
        longest_first = map(re.escape, sorted(self._names, key=len, reverse=True))
        self._pattern = re.compile("|".join([SECRET.pattern, *longest_first]))

    @property
    def spellings(self) -> tuple[str, ...]:
        return tuple(self._names)

    async def fill_in(self, text: str) -> str:
        for name in self._generators.keys() & ONE_TIME_CODE.findall(text):
            period = self._generators[name].interval
            if (life := period - time.time() % period) < min(_CODE_LIFE_SECONDS, period / 2):
                await asyncio.sleep(life + 0.05)
        self.codes += tuple(map(self._value, ONE_TIME_CODE.finditer(text)))
        self._pieces.add(self.codes)
        return SECRET.sub(self._value, text)

    def require_known(self, text: str) -> None:
        SECRET.sub(self._value, text)

    def note_echo(self, field: Element) -> None:
        """What a field has made of a secret, which the page may show again."""
        self.fields.add(field.handle)
        self._pieces.add([field.value] if len(field.value.strip("•")) >= SHORTEST else ())

    def _value(self, found: re.Match[str]) -> str:
        name, is_code = found[1], ONE_TIME_CODE.match(found[0])
        if name not in self._values:
            raise Impossible(f"this job has no secret named {name}")
        if is_code and name not in self._generators:
            raise Impossible(f"the secret {name} makes no one-time codes")
        if not is_code and name not in self.for_typing:
            raise Impossible(f"the secret {name} is only for {placeholder(name, 'totp')}")
        now = datetime.fromtimestamp(time.time(), UTC)  # local time is ambiguous once a year
        return self._generators[name].at(now) if is_code else self._values[name]

    def as_written(self, text: str, typed: int) -> int:
        """How much of `text` the first `typed` characters of its filled-in form make up."""
        for found in SECRET.finditer(text):
            length = len(self._value(found))
            if typed < found.start() + length:
                return min(typed, found.start())
            typed += len(found[0]) - length
        return typed

    def hide(self, text: str) -> str:
        def hidden(found: re.Match[str]) -> str:
            return placeholder(self._names[found[0]]) if found[0] in self._names else found[0]

        return self._pattern.sub(hidden, text)

    def masked_in(self, output: Any) -> list[str]:
        """The secrets whose placeholders an output holds."""
        return sorted(self._values.keys() & SECRET.findall(json.dumps(output)))

    def hide_in_reading(self, text: str) -> str:
        """For a page, which may cut a secret short or change its capitals."""
        hidden = self._pieces.places_in(text := self.hide(text))
        hidden -= {n for found in SECRET.finditer(text) for n in range(*found.span())}
        return "".join("•" if n in hidden else letter for n, letter in enumerate(text))

    def hide_in_reply(self, reply: Reply) -> Reply:
        """A model can read a secret off the screen and repeat it."""
        if not self._values:
            return reply
        calls = tuple(
            replace(call, arguments=self._in_json(call.arguments), echo=self._in_echo(call.echo))
            for call in reply.calls
        )
        echo = self._in_echo(reply.echo)
        return replace(reply, text=self._in_output(reply.text), calls=calls, echo=echo)

    def hide_in_arguments(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return dict(self._in_parsed(arguments, is_output=False)) if self._values else arguments

    def _in_json(self, text: str, *, is_output: bool = False) -> str:
        try:
            given = json.loads(text)
            hidden = self._in_parsed(given, is_output)
        except (ValueError, RecursionError):
            return self.hide(text)
        return text if hidden == given else json.dumps(hidden, ensure_ascii=False)

    def _in_output(self, text: str) -> str:
        """It may be JSON, which must stay valid when a total holds a short PIN by chance."""
        if not (before := _BEFORE_JSON.match(text)):
            return self.hide(text)
        return before[0] + self._in_json(text[before.end() :], is_output=True)

    def _in_parsed(self, value: Any, is_output: bool, name: str = "") -> Any:
        """Outside an output, keys are parameters and numbers are positions."""
        match value:
            case dict():
                return {
                    self.hide(key) if is_output else key: self._in_parsed(inner, is_output, key)
                    for key, inner in value.items()
                }
            case list():
                return [self._in_parsed(inner, is_output) for inner in value]
            case str():
                return self._in_output(value) if name == "output" else self.hide(value)
        return self.hide(str(value)) if is_output and str(value) in self._names else value

    def _in_echo(self, value: Any, name: str = "") -> Any:
        """Only in prose: an id or a signature that holds a short PIN by chance must stay whole."""
        if isinstance(value, Mapping):
            return {name: self._in_echo(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            hidden = [self._in_echo(inner, name) for inner in value]
            # A provider refuses a signed block that was changed, but does without it.
            return [each for each in hidden if each in value or not _is_signed(each)]
        if isinstance(value, str) and name == "arguments":
            return self._in_json(value)
        return self.hide(value) if isinstance(value, str) and name in _PROSE_FIELDS else value


def _spellings(value: str) -> set[str]:
    """As it is, inside a JSON string, such as a plugin's result, and in an address."""
    in_json = json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]
    return {value, *in_json, quote(value, safe=""), quote_plus(value)}


def _is_signed(block: Any) -> bool:
    return isinstance(block, Mapping) and "signature" in block
