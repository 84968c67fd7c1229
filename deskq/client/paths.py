from deskq.client.connection import segment
from deskq_schemas.batch import Batch
from deskq_schemas.job import Job


def id_of(subject: Job | Batch | str) -> str:
    return subject if isinstance(subject, str) else subject.id


def job_path(job: Job | str) -> str:
    return f"/v1/jobs/{segment(id_of(job))}"


def batch_path(batch: Batch | str) -> str:
    return f"/v1/batches/{segment(id_of(batch))}"
