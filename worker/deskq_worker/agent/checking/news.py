"""What a model cannot see well in a screenshot, in a few words."""

from collections.abc import Iterator

from deskq_worker.agent.secrets import Secrets
from deskq_worker.agent.text import quoted, shorten
from deskq_worker.desktop.elements import Element, Page

_MOST_MESSAGES = 5
_MOST_NEW_TEXTS = 8  # more than that is another page, which the screenshot shows
_ADDRESS_CHARACTERS = 150


class News:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._address: str | None = None
        self._showing: set[str] = set()
        self.untold: dict[str, None] = {}

    def hear(self, page: Page, before: Page | None = None) -> None:
        """Note what has appeared, since it may fade. `before` is the page that was sent."""
        messages = [f"Message: {self._quoted(text)}." for text in page.messages]
        # A required field is invalid from the start, which matters only once it has been sent.
        sent = {(each.id, each.label) for each in before.fields} if before else set()
        for each in page.invalid:
            if (each.value and each.role != "select") or (each.id, each.label) in sent:
                messages.append(f"Marked invalid: {self._named(each)}.")
        if before:
            known = set(before.texts)
            texts = [t for t in page.texts if t not in known and t not in " ".join(page.messages)]
            if len(texts) <= _MOST_NEW_TEXTS:
                messages += [f"New text: {self._quoted(text)}." for text in texts]
        self.untold |= dict.fromkeys(each for each in messages if each not in self._showing)
        self._showing = set(messages)

    def tell(self, page: Page | None, ends_turn: bool) -> Iterator[str]:
        if page and page.address and (ends_turn or page.address != self._address):
            self._address = page.address
            address = self._secrets.hide_in_reading(page.address)
            yield f"Address: {shorten(address, _ADDRESS_CHARACTERS)}"
        if page and page.focus and page.focus.role != "other":
            yield f"Focus: {self._named(page.focus)}."
        untold, self.untold = list(self.untold), {}
        yield from untold[:_MOST_MESSAGES]

    def _named(self, element: Element) -> str:
        name = element.label or element.id
        return f"{element.role} {self._quoted(name)}" if name else element.role

    def _quoted(self, text: str) -> str:
        return quoted(self._secrets.hide_in_reading(text))
