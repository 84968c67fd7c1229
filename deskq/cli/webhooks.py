"""`deskq webhooks`."""

import time
from typing import Annotated, cast

import typer

from deskq import Client, DeskqError, Webhook
from deskq.cli.connect import connect, remove_known
from deskq.cli.output import (
    AsJson,
    Columns,
    local_time,
    print_fields,
    print_json,
    print_list,
    print_table,
    warn,
)
from deskq_schemas.webhook import EVENT_TYPES, Delivery, EventType

app = typer.Typer()

Id = Annotated[str, typer.Argument(metavar="WEBHOOK")]

_TEST_SECONDS = 25


@app.callback(invoke_without_command=True)
def webhooks(context: typer.Context, as_json: AsJson = False) -> None:
    """List the webhooks, and their latest deliveries."""
    if context.invoked_subcommand:
        return
    found = connect().webhooks()
    columns: Columns[Webhook] = {
        "webhook": lambda webhook: webhook.id,
        "url": lambda webhook: webhook.url,
        "events": lambda webhook: ", ".join(webhook.events),
        "waiting": lambda webhook: str(webhook.waiting),
        "dropped": lambda webhook: str(webhook.dropped),
    }
    print_list(found, as_json, columns)
    tries = [
        (webhook.id, local_time(each.at), each.type, each.subject, each.problem or "Delivered.")
        for webhook in found
        for each in webhook.deliveries[:10]
    ]
    if tries and not as_json:
        print()
        print_table(("webhook", "time", "event", "subject", "result"), tries)


@app.command()
def add(
    url: str,
    event: Annotated[
        list[str] | None, typer.Option(help=f"Of {', '.join(EVENT_TYPES)}. All, unless given.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Register an address, and print the secret that its events are signed with."""
    made = connect().add_webhook(url, cast(list[EventType], event) or EVENT_TYPES)  # the API checks
    if as_json:
        print_json(made)
    else:
        print_fields(webhook=made.id, secret=made.secret)
        warn("The secret is shown only once.")


@app.command()
def test(webhook_id: Id) -> None:
    """Send an event of the type test, and say how that went."""
    client, give_up_at = connect(), time.monotonic() + _TEST_SECONDS
    earlier = _first_tries_of_tests(client, webhook_id)
    client.test_webhook(webhook_id)
    while time.monotonic() < give_up_at:
        for delivery in _first_tries_of_tests(client, webhook_id):
            if delivery not in earlier:
                print(delivery.problem or "Delivered.")
                raise typer.Exit(bool(delivery.problem))
        time.sleep(0.2)
    raise DeskqError("It is waiting behind other events. `deskq webhooks` shows them.")


@app.command()
def remove(webhook_id: Id) -> None:
    """Remove a webhook, with its undelivered events."""
    client = connect()
    ids = (webhook.id for webhook in client.webhooks())
    remove_known("webhook", webhook_id, ids, client.remove_webhook)


def _first_tries_of_tests(client: Client, webhook_id: str) -> list[Delivery]:
    deliveries = (each for webhook in client.webhooks() for each in webhook.deliveries)
    return [each for each in deliveries if each.subject == webhook_id and each.tries == 1]
