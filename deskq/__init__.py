"""deskq: a durable job queue for computer-use agents on real desktops."""

from deskq.client.asynchronous import AsyncClient, BatchPaused
from deskq.client.blocking import Client
from deskq.client.connection import ApiError, Unreachable
from deskq_schemas.api_key import ApiKey
from deskq_schemas.batch import Batch
from deskq_schemas.errors import DeskqError
from deskq_schemas.job import Job
from deskq_schemas.plugin import tool
from deskq_schemas.profile import Profile
from deskq_schemas.replay import Recipe
from deskq_schemas.schedule import Schedule
from deskq_schemas.settling import Reconciliation
from deskq_schemas.step import Step
from deskq_schemas.webhook import Webhook
from deskq_schemas.worker import Worker

__all__ = [
    "ApiError",
    "ApiKey",
    "AsyncClient",
    "Batch",
    "BatchPaused",
    "Client",
    "DeskqError",
    "Job",
    "Profile",
    "Recipe",
    "Reconciliation",
    "Schedule",
    "Step",
    "Unreachable",
    "Webhook",
    "Worker",
    "tool",
]
