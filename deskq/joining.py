"""Lets a worker on this machine join a running `deskq up` without being told where it is."""

from deskq.client.address import LocalFleet
from deskq_store.database import is_answering
from deskq_worker.settings import WorkerSettings


def worker_settings() -> WorkerSettings:
    settings = WorkerSettings()
    local = None if "redis_url" in settings.model_fields_set else LocalFleet.find(settings.data_dir)
    if not (local and is_answering(local.redis_url)):
        return settings
    url = settings.url if "url" in settings.model_fields_set else local.url
    return settings.model_copy(update={"redis_url": local.redis_url, "url": url})
