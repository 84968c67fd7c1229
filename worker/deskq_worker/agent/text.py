def shorten(text: str, most: int) -> str:
    """On one line, and of at most `most` characters."""
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"
