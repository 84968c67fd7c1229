"""The examples of a how-to page, for the tests to run."""

import re
from pathlib import Path


def examples(page, language):
    text = (Path(__file__).parents[2] / "docs" / "how-to" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
