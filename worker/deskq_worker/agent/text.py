import json


def shorten(text: str, most: int) -> str:
    """On one line, and of at most `most` characters."""
    return clipped(" ".join(text.split()), most)


def clipped(text: str, most: int) -> str:
    """As it is, up to `most` characters."""
    return text if len(text) <= most else text[: most - 1] + "…"


def quoted(text: str, most: int = 200) -> str:
    """Words from a screen, marked off from ours, and with their tabs and line breaks showing."""
    return json.dumps(clipped(text, most), ensure_ascii=False)
