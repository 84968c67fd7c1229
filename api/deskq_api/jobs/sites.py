"""A job's sites, from what its submitter wrote. No row's value ever adds one."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json

from deskq_api.errors import Invalid
from deskq_api.jobs.records import Spec, read_job
from deskq_api.redis.records import Fields
from deskq_schemas import limits
from deskq_schemas.sites import EVERYWHERE, origins_in


def sites_of(spec: Spec, wording: str | None) -> dict[str, Any]:
    """The fields to add to it. `wording` is its task, or else its template."""
    named = spec.get("sites")
    texts = wording, spec.get("instructions"), spec.get("lookup")
    written = origins_in(texts)[: limits.SITES] if named is None else named
    sites = list(dict.fromkeys([*origins_in(spec.get("launch") or ()), *written]))
    if EVERYWHERE in sites:
        return {"sites": [EVERYWHERE]}
    # A person who signs in by hand obeys no page, and cannot know beforehand where it will lead.
    has_credentials = (spec.get("secrets") or spec.get("profile")) and not spec.get("by_person")
    if named is None and not has_credentials:
        return {"sites": sites} if sites else {}
    return {"sites": sites, "keeps_to_sites": True}


def spec_allowing(sites: Sequence[str], stored: Fields) -> str:
    """For a retry. It keeps the secrets, so it may go only where the job has asked to."""
    job = read_job(stored)
    if others := [site for site in sites if site not in job.refused_sites]:
        raise Invalid(f"allow_sites: the job was not kept from {others[0]}")
    own = {name: value for name, value in json.loads(stored["spec"]).items() if name != "sites"}
    return to_json({"sites": list(dict.fromkeys([*job.sites, *sites]))} | own).decode()
