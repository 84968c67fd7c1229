"""Checks an output against a user's JSON Schema, which can be made to take any amount of time.

Nothing can interrupt a regular expression, so a schema that has the means is checked in a process.
"""

import faulthandler
import json
import re
import subprocess
import sys
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry

from deskq_worker.agent.text import shorten

_SECONDS = 2
_MAY_BE_SLOW = re.compile(r'"(pattern\w*|\$\w*[rR]ef|uniqueItems|unevaluated\w+)":')


def misfit(output: Any, schema: dict[str, Any]) -> str | None:
    """What is wrong with it, if anything. This blocks for up to a few seconds."""
    if not _MAY_BE_SLOW.search(json.dumps(schema)):
        return _misfit(output, schema)
    command, given = [sys.executable, "-P", "-m", __name__], json.dumps([output, schema]).encode()
    checked = subprocess.run(command, input=given, capture_output=True, start_new_session=True)
    if checked.returncode:
        return f"the output could not be checked against its schema within {_SECONDS} seconds"
    return json.loads(checked.stdout) or None


def _misfit(output: Any, schema: dict[str, Any]) -> str | None:
    # With an empty registry, no $ref is ever fetched.
    validator = validator_for(schema, default=Draft202012Validator)(schema, registry=Registry())
    if error := best_match(validator.iter_errors(output)):
        where, what = error.json_path, shorten(error.message, 200)
        return f"the output does not fit its schema at {where}: {what}"
    return None


if __name__ == "__main__":
    faulthandler.dump_traceback_later(_SECONDS, exit=True)  # even if the worker has died
    print(json.dumps(_misfit(*json.load(sys.stdin))))
