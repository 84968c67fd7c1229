"""Lets a worker on this machine join `deskq up` without being told where it is."""

from deskq.client.address import LocalFleet
from deskq_worker.settings import WorkerSettings


def worker_settings() -> WorkerSettings:
    settings = WorkerSettings()
    local = LocalFleet.find(settings.data_dir)
    if settings.worker_key or settings.redis_url or not local:
        return settings
    if "url" in settings.model_fields_set and not local.is_at(settings.url):
        return settings
    return settings.model_copy(update={"url": local.url, "worker_key": local.worker_key})
