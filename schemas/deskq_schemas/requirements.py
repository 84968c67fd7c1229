"""What a job requires of a worker, and what a worker offers: app:NAME, tool:NAME, feature:NAME."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from deskq_schemas.actions import BUILT_IN, AskUser
from deskq_schemas.base import NAME_PATTERN
from deskq_schemas.job import is_web_address

_BUILT_IN_TOOLS = {AskUser.tool, *(action.tool for action in BUILT_IN)}


def required_by(job: Mapping[str, Any]) -> list[str]:
    apps = ("browser" if is_web_address(target) else target for target in job.get("launch", ()))
    return means(apps, job.get("tools", ()), profiles=bool(job.get("profile")))


def means(apps: Iterable[str], tools: Iterable[str], profiles: bool) -> list[str]:
    """Without any that no job could name."""
    kinds = {"app": set(apps), "tool": set(tools) - _BUILT_IN_TOOLS}
    named = [f"{kind}:{n}" for kind in kinds for n in kinds[kind] if re.fullmatch(NAME_PATTERN, n)]
    return sorted([*named, *["feature:profiles"] * profiles])
