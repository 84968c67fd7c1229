"""What a job requires of a worker, and what a worker offers: app:NAME, tool:NAME, feature:NAME."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from deskq_schemas.actions import BUILT_IN, AskUser
from deskq_schemas.base import NAME_PATTERN
from deskq_schemas.job import is_web_address

FEATURES: dict[str, Callable[[Mapping[str, Any]], bool]] = {
    "replay": lambda job: "replay" in job,
    "profiles": lambda job: "profile" in job,
    "takeover": lambda job: bool(job.get("by_person")),
    "totp": lambda job: "one_time_codes" in job,
    "shared-defaults": lambda job: "shares_defaults" in job,
    "max-cost": lambda job: "cost_is_limited" in job,
    "file-patterns": lambda job: any(
        re.search(r"[*?[]", each.get("file", "")) for each in job.get("expect", ())
    ),
}
"""The features that this version's workers offer, each with its test of a job's fields.

Whatever an older worker would ignore or get wrong needs an entry. Fields without a value are
left out of `job`.
"""

USUAL_APPS = frozenset({"app:editor", "app:browser"})
"""Those that workers from before 0.2, which do not say what they offer, are taken to have."""

_BUILT_IN_TOOLS = {"*", AskUser.tool, *(action.tool for action in BUILT_IN)}


def required_by(job: Mapping[str, Any]) -> list[str]:
    apps = ("browser" if is_web_address(target) else target for target in job.get("launch", ()))
    features = (name for name, is_used_by in FEATURES.items() if is_used_by(job))
    return _listed(apps, job.get("tools", ()), features)


def offered_with(
    apps: Iterable[str], tools: Iterable[str], lacking: Iterable[str] = ()
) -> list[str]:
    is_name = re.compile(NAME_PATTERN).fullmatch  # no job could ask for any other
    return _listed(filter(is_name, apps), filter(is_name, tools), FEATURES.keys() - lacking)


def is_feature(requirement: str) -> bool:
    return requirement.startswith("feature:")


def _listed(apps: Iterable[str], tools: Iterable[str], features: Iterable[str]) -> list[str]:
    kinds = {"app": set(apps), "tool": set(tools) - _BUILT_IN_TOOLS, "feature": set(features)}
    return sorted(f"{kind}:{name}" for kind, names in kinds.items() for name in names)
