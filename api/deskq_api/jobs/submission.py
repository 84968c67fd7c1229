"""The one way in for a job or a batch, whether a caller or a schedule submits it."""

import asyncio

from deskq_api.auth.scope import KeyScope
from deskq_api.batches.rows import expand
from deskq_api.chains.feeding import feed
from deskq_api.chains.submission import chain_of, preview_chain
from deskq_api.errors import Invalid, NotFound
from deskq_api.http.parameters import idempotency
from deskq_api.jobs.records import Place, Spec
from deskq_api.jobs.validation import Validator
from deskq_api.services import Services
from deskq_schemas.batch import Batch, BatchPreview, BatchRequest
from deskq_schemas.job import Job, JobRequest

TITLE_CHARACTERS = 200


async def submit_job(
    use: Services,
    caller: KeyScope,
    request: JobRequest,
    key: str | None,
    include_acted: bool,
    replaces: str | None = None,
) -> Job:
    validator = Validator(use)
    is_slow = request.output_schema or request.images
    spec = await asyncio.to_thread(validator.spec, request) if is_slow else validator.spec(request)
    await caller.require([Place.of(spec)])
    if replaces:
        spec |= await _row_of(await use.jobs.get(replaces), spec, caller)
    await validator.store_images(caller.key.name)
    once = idempotency(key, request, use.vault)
    return await use.jobs.submit(spec, once, include_acted, caller.key.name, caller.reach, replaces)


async def _row_of(original: Job, spec: Spec, caller: KeyScope) -> Spec:
    if not await caller.has_job(original):
        raise NotFound(f"There is no job with the id {original.id}.")
    if original.batch and Place.of(spec) != Place.of(dict(original)):
        raise Invalid("A copy of a batch's row must keep its pool, its worker and its profile.")
    return original.model_dump(include={"row", "line_numbers"}, exclude_none=True)


async def preview_batch(use: Services, caller: KeyScope, request: BatchRequest) -> BatchPreview:
    if request.from_batch:
        return await preview_chain(use, caller, request)
    packed = await asyncio.to_thread(expand, request, Validator(use))
    await caller.require(packed.places)
    return await use.batches.preview(request, packed, caller.key.name, caller.reach)


async def submit_batch(
    use: Services, caller: KeyScope, request: BatchRequest, key: str | None
) -> Batch:
    # All that takes time by the row is done in a thread, so that other requests go on.
    validator = Validator(use)
    chain = await chain_of(use, caller, request, validator) if request.from_batch else None
    packed = await asyncio.to_thread(expand, request, validator)
    if chain:
        packed.note_needs(chain.mould.shared)
    await caller.require(packed.places)
    once = await asyncio.to_thread(idempotency, key, request, use.vault)
    await validator.store_images(by := caller.key.name)
    given = packed, once, by, caller.reach, chain.as_json() if chain else None
    batch = await use.batches.submit(request, title_of(request), *given)
    if not chain:
        return batch
    await feed(use.database, batch.id)
    return await use.batches.get(batch.id)


def title_of(request: JobRequest | BatchRequest) -> str:
    if isinstance(request, JobRequest):
        return request.task[:TITLE_CHARACTERS]
    return str(request.jobs[0]["task"] if request.jobs else request.template)[:TITLE_CHARACTERS]
