import base64
import secrets

from fastapi import Response

from deskq_api.auth.access import Routes
from deskq_api.http.parameters import By, Once, Use
from deskq_api.redis.records import digest
from deskq_schemas.base import Page
from deskq_schemas.webhook import NewWebhook, Webhook, WebhookRequest

routes = Routes("/v1/webhooks", tag="webhooks")


@routes.post("", "admin", status_code=201)
async def add_webhook(request: WebhookRequest, use: Use, by: By, once: Once) -> NewWebhook:
    webhook_id = f"webhook_{digest(once + request.model_dump_json())[:20]}"
    secret = use.vault.protect(f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}")
    webhook, secret = await use.webhooks.add(webhook_id, request, secret, by)
    return NewWebhook(**dict(webhook), secret=use.vault.reveal(secret))


@routes.get("", "admin")
async def list_webhooks(use: Use) -> Page[Webhook]:
    """Each with its latest deliveries."""
    return Page(items=await use.webhooks.all())


@routes.post("/{webhook_id}/test", "admin", status_code=202, response_class=Response)
async def test_webhook(webhook_id: str, use: Use) -> None:
    """Send it an event of the type `test`."""
    await use.webhooks.test(webhook_id)


@routes.delete("/{webhook_id}", "admin", status_code=204)
async def remove_webhook(webhook_id: str, use: Use, by: By) -> None:
    """With its undelivered events. Removing it again is no error."""
    await use.webhooks.remove(webhook_id, by)
