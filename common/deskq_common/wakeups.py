"""Celery's part: a message says "look at this queue", and never carries a job.

Celery's redelivery, revocation, time limits and result backend do not fit long work with side
effects (docs/explanation/architecture.md), so all of them are off.
"""

from urllib.parse import urlsplit

from celery import Celery

WAKE_TASK = "deskq.wake"


def celery_queue(queue: str) -> str:
    return f"deskq:wake:{queue}"


def address_of(redis_url: str) -> str:
    """Without the password."""
    return urlsplit(redis_url).netloc.rpartition("@")[2]


def celery_app(redis_url: str, socket_timeout: float) -> Celery:
    app = Celery("deskq", set_as_current=False)
    app.conf.update(
        # Unlike broker_url, these two are not overridden by a CELERY_BROKER_URL meant for others.
        broker_read_url=redis_url,
        broker_write_url=redis_url,
        # Kombu would otherwise skip certificate checks on a rediss:// URL.
        broker_use_ssl={"ssl_cert_reqs": "required"} if redis_url.startswith("rediss:") else None,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={
            "ack_emulation": False,
            "priority_steps": [0],
            "queue_order_strategy": "priority",
            "socket_timeout": socket_timeout,
            "socket_connect_timeout": min(socket_timeout, 5),
            "socket_keepalive": True,
            "health_check_interval": 5,
        },
        task_acks_late=False,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
    )
    return app
