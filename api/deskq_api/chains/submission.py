"""Accepts or previews a batch that follows another."""

from deskq_api.auth.scope import KeyScope
from deskq_api.batches.packing import Packed
from deskq_api.batches.rows import Mould
from deskq_api.chains.chain import Chain
from deskq_api.errors import Invalid, NotFound
from deskq_api.jobs.records import Place
from deskq_api.jobs.validation import Validator
from deskq_api.services import Services
from deskq_schemas.batch import BatchPreview, BatchRequest


async def chain_of(
    use: Services, caller: KeyScope, request: BatchRequest, validator: Validator
) -> Chain:
    source = await use.batches.get(request.from_batch or "")
    if not await caller.has_batch(source):
        raise NotFound(f"There is no batch with the id {source.id}.")
    mould = Mould.of(request, validator)
    await caller.require([Place.of(mould.shared)])
    chain = Chain(mould, source.id, request.each, request.again)
    first = (await use.jobs.page(1, batch=source.id, as_submitted=True)).items
    is_sample = first and not first[0].already and source.from_batch is None
    chain.require_fit(first[0] if is_sample else None)
    return chain


async def preview_chain(use: Services, caller: KeyScope, request: BatchRequest) -> BatchPreview:
    """Of the rows that are done so far."""
    chain = await chain_of(use, caller, request, Validator(use))
    packed, tasks = Packed(chain.mould.shared), []
    async for jobs in use.jobs.pages(batch=chain.source, as_submitted=True):
        for job in [job for job in jobs if job.is_done and await caller.has_job(job)]:
            try:
                for spec in chain.specs_from(job):
                    packed.add(spec)
                    tasks.append(spec["task"])
            except ValueError as error:
                raise Invalid(f"row {job.row_number or job.position}: {error}") from None
    preview = await use.batches.preview(request, packed, caller.key.name, caller.reach)
    return preview.model_copy(update={"tasks": tasks})
