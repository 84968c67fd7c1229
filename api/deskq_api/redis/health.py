"""Whether Redis has room, and whether it can keep deskq's promises."""

import math
from contextlib import suppress

from deskq_api.errors import Unavailable
from deskq_api.redis.database import FULL, Database
from deskq_common.wakeups import address_of
from deskq_schemas.errors import DeskqError

_FOR_NEW_WORK = 0.9  # the rest is for the steps of the work that has been accepted
_FULL_FROM = 0.98  # what is in use wavers by the clients' buffers
_DURABLE = {
    "appendonly": ("yes", "a restart loses jobs"),
    "appendfsync": ("always", "a crash can forget a step whose action has been performed"),
    "no-appendfsync-on-rewrite": ("no", "a crash during a rewrite can forget steps"),
    "maxmemory-policy": ("noeviction", "it drops jobs when it is full"),
    "cluster-enabled": ("no", "deskq's scripts cannot run"),
}
_UNTOLD = (
    "It will not tell its settings. If its provider promises that it stores every write before it "
    "acknowledges it, and evicts nothing, set DESKQ_REDIS_IS_DURABLE=1."
)


async def memory_of(database: Database) -> tuple[int, float]:
    facts = await database.redis.info("memory")
    return facts["used_memory"], facts.get("maxmemory") or math.inf


async def room_for_new_work(database: Database) -> float:
    used, most = await memory_of(database)
    return most * _FOR_NEW_WORK - used


async def is_full(database: Database) -> bool:
    used, most = await memory_of(database)
    return used >= most * _FULL_FROM


async def require_room(database: Database) -> None:
    if await is_full(database):
        raise Unavailable(FULL)


async def durability_faults(database: Database) -> list[str]:
    """Each names the setting to change."""
    facts, settings = await database.redis.info(), dict[str, str]()
    with suppress(Unavailable):  # hosted services turn CONFIG off
        settings = await database.redis.config_get(*_DURABLE)
    settings.setdefault("maxmemory-policy", facts.get("maxmemory_policy"))
    settings["cluster-enabled"] = "yes" if facts.get("cluster_enabled") else "no"
    faults = [
        f"Its {name} is {found}, so {risk}. Put `{name} {wanted}` in redis.conf."
        for name, (wanted, risk) in _DURABLE.items()
        if (found := settings.get(name)) and found != wanted
    ]
    if not (all(map(settings.get, _DURABLE)) or database.settings.redis_is_durable):
        faults.append(_UNTOLD)
    return faults


async def require_durable(database: Database) -> None:
    if faults := await durability_faults(database):
        problem = f"Redis at {address_of(database.url)} could lose or repeat work."
        raise DeskqError(" ".join([problem, *faults]))
