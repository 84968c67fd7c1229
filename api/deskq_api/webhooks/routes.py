import base64
import secrets

from fastapi import APIRouter, Response

from deskq_api.auth.access import open_to
from deskq_api.auth.scope import Caller
from deskq_api.http.parameters import IdempotencyKey, digest
from deskq_api.services import Use
from deskq_schemas.base import Page
from deskq_schemas.webhook import NewWebhook, Webhook, WebhookRequest

router = APIRouter(prefix="/v1/webhooks", tags=["webhooks"])


@router.post("", status_code=201)
@open_to("admin")
async def add_webhook(
    request: WebhookRequest, use: Use, caller: Caller, idempotency_key: IdempotencyKey
) -> NewWebhook:
    once = digest(idempotency_key and idempotency_key + request.model_dump_json())
    webhook_id = f"webhook_{(once or secrets.token_hex())[:20]}"
    secret = use.vault.protect(f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}")
    webhook, secret = await use.webhooks.add(webhook_id, request, secret, caller.key.name)
    return NewWebhook(**dict(webhook), secret=use.vault.reveal(secret))


@router.get("")
@open_to("admin")
async def list_webhooks(use: Use) -> Page[Webhook]:
    """Each with its latest deliveries."""
    return Page(items=await use.webhooks.all())


@router.post("/{webhook_id}/test", status_code=202, response_class=Response)
@open_to("admin")
async def test_webhook(webhook_id: str, use: Use) -> None:
    """Send it an event of the type `test`."""
    await use.webhooks.test(webhook_id)


@router.delete("/{webhook_id}", status_code=204)
@open_to("admin")
async def remove_webhook(webhook_id: str, use: Use, caller: Caller) -> None:
    """With its undelivered events. Removing it again is no error."""
    await use.webhooks.remove(webhook_id, caller.key.name)
