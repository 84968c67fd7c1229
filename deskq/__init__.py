"""deskq: a durable job queue for computer-use agents on real desktops."""

from deskq.client.asynchronous import AsyncClient, BatchPaused
from deskq.client.blocking import Client
from deskq.client.connection import ApiError, Unreachable
from deskq_schemas.batch import Batch
from deskq_schemas.errors import DeskqError
from deskq_schemas.job import Job
from deskq_schemas.plugin import tool
from deskq_schemas.replay import Recipe
from deskq_schemas.step import Step
from deskq_schemas.worker import Worker

__all__ = [
    "ApiError",
    "AsyncClient",
    "Batch",
    "BatchPaused",
    "Client",
    "DeskqError",
    "Job",
    "Recipe",
    "Step",
    "Unreachable",
    "Worker",
    "tool",
]
