"""Lets a command take dataclasses of options, which Typer sees one by one."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from inspect import Signature, signature
from typing import Any


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    own = signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    members = {name: signature(group).parameters for name, group in groups.items()}
    flat = [each for name in own for each in members.get(name, {name: own[name]}).values()]

    @wraps(command)
    def grouped(**given: Any) -> None:
        made = {name: groups[name](*map(given.pop, members[name])) for name in groups}
        command(**given, **made)

    vars(grouped)["__signature__"] = Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])
    grouped.__annotations__ = {each.name: each.annotation for each in flat}
    return grouped
