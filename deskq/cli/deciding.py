"""Asks the person at the terminal for a decision."""

import json
import sys

from deskq import ApiError, Client, Job
from deskq.cli.output import aside, plain
from deskq.client.address import resolve
from deskq_schemas.decision import Pending, Verdict


def show_pending(job: Job, pending: Pending) -> None:
    """In full: what is cut off could be what matters."""
    if pending.note:
        aside.print(plain(pending.note, "italic"), soft_wrap=True)
    if job.taken_over:
        proposal = "is a person's, until the desktop is handed back."
    elif pending.kind == "question":
        proposal = f"asks: {pending.message}"
    else:
        arguments = json.dumps(pending.arguments, ensure_ascii=False)
        spelt = (each if each.isprintable() else f"⟨U+{ord(each):04X}⟩" for each in arguments)
        proposal = f"waits: {pending.tool} {''.join(spelt)}"
    aside.print(plain(f"Step {pending.step} {proposal}", "bold yellow"), soft_wrap=True)
    if pending.kind == "safety_check":
        aside.print(plain(f"The provider warns: {pending.message}", "bold red"), soft_wrap=True)
    url, _ = resolve(None, None)
    aside.print(plain(f"Its screen: {url}/#/jobs/{job.id}", "dim"), soft_wrap=True)


def ask_for_decision(client: Client, job: Job, pending: Pending) -> bool:
    """False if nobody is there to ask."""
    while True:
        try:
            client.decide(job, pending.step, *_decision(pending))
        except EOFError:
            aside.print()
            return False
        except ApiError as refusal:
            aside.print(plain(refusal, "yellow"))
            if refusal.status == 422:
                continue
        return True


def _decision(pending: Pending) -> tuple[Verdict, str | None]:
    if pending.kind == "question":
        answer = _line("Your answer (none to refuse): ")
        return ("answer", answer) if answer else ("refuse", None)
    reply = _line("Approve? y, n, or your reason for refusing: ")
    if reply.lower() in ("y", "yes"):
        return "approve", None
    return "refuse", None if reply.lower() in ("", "n", "no") else reply


def _line(prompt: str) -> str:
    if sys.platform != "win32" and sys.stdin.isatty():
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # a stray "y" must not approve what is unseen
    return aside.input(plain(prompt)).strip()
