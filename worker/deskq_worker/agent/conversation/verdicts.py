"""What a reply without a call means. "I could not find the form" is a reply too, so words alone
complete no job."""

import re

from deskq_schemas.actions import Done, NoVerdict
from deskq_worker.agent.conversation import prompts
from deskq_worker.agent.tools.toolbox import Toolbox

_VERDICT = re.compile(r"\W*(UN)?FINISHED\b[\s:.,*-]*")
# It can only keep a job from completing, so it may well be rough.
_SOUNDS_UNFINISHED = re.compile(
    r"n['’]t\b|\b(not|cannot|unable|impossible|fail\w*|error|sorry|will)\b", re.IGNORECASE
)


class Verdicts:
    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox
        self._first_words: str | None = None
        """While the model is being asked what it meant by them."""

    @property
    def question(self) -> str:
        return f"{prompts.NO_CALL} {prompts.ending(self._toolbox)}"

    def note_call(self) -> None:
        self._first_words = None

    def in_words(self, words: str, has_acted: bool) -> Done | None:
        """None if the model is to be asked for its verdict first."""
        verdict = self._verdict(words, has_acted)
        self._first_words = None if verdict else words
        return verdict

    def _verdict(self, words: str, has_acted: bool) -> Done | None:
        toolbox, first = self._toolbox, self._first_words
        if toolbox.ends_in_words and (stated := _VERDICT.match(words)):
            rest = words[stated.end() :] or first or words
            return Done(summary=rest, success=False) if stated[1] else toolbox.parse_answer(rest)
        if first is None:
            return None
        sounds_finished = not _SOUNDS_UNFINISHED.search(f"{first} {words}")
        if toolbox.ends_in_words and has_acted and sounds_finished:
            return toolbox.parse_answer(words)
        return NoVerdict(summary=words)
