"""Logs on standard error, as text or as JSON lines, each with its worker and job."""

import json
import logging
from datetime import UTC, datetime

from deskq_common.settings import Settings


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool, worker: str | None) -> None:
        super().__init__()
        self._as_json = as_json
        self._worker = worker

    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "worker": self._worker,
            "job": getattr(record, "job", None),
            "message": super().format(record),
        }
        given = {name: value for name, value in fields.items() if value}
        return json.dumps(given) if self._as_json else " ".join(given.values())


def start_logging(worker: str | None = None) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(Settings().log_format == "json", worker))
    # Libraries stay at WARNING: below that they log URLs and whole requests, images included.
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for package in ("deskq_api", "deskq_worker"):
        logging.getLogger(package).setLevel(logging.INFO)
    # Celery logs a traceback for each reconnection, which the worker reports in one line.
    for package in ("celery", "kombu"):
        logging.getLogger(package).setLevel(logging.CRITICAL)
