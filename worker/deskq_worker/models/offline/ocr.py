"""Finds words in a screenshot with tesseract."""

import asyncio
import base64
import csv
import io
import os
import string
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean
from subprocess import DEVNULL, PIPE

import PIL.Image

from deskq_worker.agent.model import Fault, Image

_ENLARGEMENT = 2  # tesseract is made for print, where letters have more pixels


@dataclass(frozen=True)
class Word:
    text: str
    left: int
    top: int
    right: int
    bottom: int
    confidence: float


Label = list[Word]
"""Words that stand together on a line."""


@dataclass(frozen=True)
class Match:
    x: float
    y: float
    is_whole_label: bool


async def read_labels(image: Image) -> list[Label]:
    """From the top of the screenshot to its bottom."""
    process = await asyncio.create_subprocess_exec(
        *("tesseract", "stdin", "stdout", "--psm", "11", "--dpi", "192", "tsv"),
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,
        env={**os.environ, "OMP_THREAD_LIMIT": "1"},  # its threads slow a busy machine tenfold
    )
    table, _ = await process.communicate(await asyncio.to_thread(_enlarged, image))
    if process.returncode:
        raise Fault("rejected", f"tesseract ended with status {process.returncode}.")
    rows = csv.DictReader(io.StringIO(table.decode()), delimiter="\t", quoting=csv.QUOTE_NONE)
    labels: list[Label] = []
    lines = groupby(rows, lambda row: (row["block_num"], row["par_num"], row["line_num"]))
    for _, line in lines:
        label: Label = []
        for word in (_word(row) for row in line if row["text"].strip()):
            if not label or word.left - label[-1].right > 1.2 * (word.bottom - word.top) + 4:
                labels.append(label := [])
            label.append(word)
    return sorted(labels, key=lambda label: (_row(label), label[0].left))


def as_text(labels: list[Label]) -> str:
    """A line for each row of the screen, without the icons that tesseract takes for letters."""
    rows = groupby(filter(_is_text, labels), _row)
    return "\n".join("  ".join(map(_joined, labels)) for _, labels in rows)


def _is_text(label: Label) -> bool:
    """Only a short one is judged by confidence, which a caret or a border can bring down to 0."""
    letters = len(_bare(_joined(label)))
    return letters > 3 or (letters > 1 and fmean(word.confidence for word in label) >= 70)


def _joined(label: Label) -> str:
    return " ".join(word.text for word in label)


def _row(label: Label) -> int:
    return label[0].top // 12


def find(phrase: str, labels: list[Label]) -> list[Match]:
    wanted = [_bare(word) for word in phrase.split() if _bare(word)]
    matches = []
    for label in labels if wanted else ():
        words = [word for word in label if _bare(word.text)]
        for start in range(len(words) - len(wanted) + 1):
            run = words[start : start + len(wanted)]
            if [_bare(word.text) for word in run] == wanted:
                x, y = (run[0].left + run[-1].right) / 2, (run[0].top + run[0].bottom) / 2
                matches.append(Match(x, y, is_whole_label=len(run) == len(words)))
    return matches


def _bare(word: str) -> str:
    return word.strip(string.punctuation + "…‘’“”").casefold()


def _word(row: dict[str, str]) -> Word:
    left, top, width, height = (
        int(row[name]) // _ENLARGEMENT for name in ("left", "top", "width", "height")
    )
    return Word(row["text"], left, top, left + width, top + height, float(row["conf"]))


def _enlarged(image: Image) -> bytes:
    grey = PIL.Image.open(io.BytesIO(base64.b64decode(image.url.partition(",")[2]))).convert("L")
    size = grey.width * _ENLARGEMENT, grey.height * _ENLARGEMENT
    encoded = io.BytesIO()
    grey.resize(size, PIL.Image.Resampling.LANCZOS).save(encoded, "ppm")
    return encoded.getvalue()
