"""A mistake in the set-up gets one clear message, and no traceback."""

import pytest
from typer.testing import CliRunner

from deskq import Client, Unreachable
from deskq.cli import app
from tests.support.fleet import API_KEY
from tests.support.processes import free_port

VIRTUAL = ("worker", "--virtual", "800x600")
REAL = ("worker", "--unattended")


def refusal(fleet, *arguments, **settings):
    result = fleet.cli(*arguments, **fleet.worker_settings() | settings)
    assert result.returncode == 1
    complaints = [line for line in result.stderr.splitlines() if " info " not in line]
    assert len(complaints) == 1, result.stderr
    return result.stderr


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (REAL, {}, "There is no display."),
        (REAL, {"WAYLAND_DISPLAY": "wayland-0"}, "cannot see or control a Wayland session"),
        (VIRTUAL, {"OPENAI_API_KEY": "a-mistyped-key"}, "401: The key [key] is not valid."),
        (VIRTUAL, {"DESKQ_MODEL": "scirpted"}, "no model named scirpted, only: scripted"),
        (VIRTUAL, {"DESKQ_MODEL": "blind"}, "cannot see screenshots"),
        (VIRTUAL, {"DESKQ_MODEL": None}, "No model is configured."),
        (VIRTUAL, {"DESKQ_DIALECT": "morse"}, "DESKQ_DIALECT: Input should be 'chat'"),
        (VIRTUAL, {"DESKQ_APPS": "{editor"}, "DESKQ_APPS is not valid JSON"),
        (VIRTUAL, {"OPENAI_BASE_URL": "localhost"}, "OPENAI_BASE_URL: "),
        ((*VIRTUAL, "--monitor", "2"), {}, "There is no monitor 2"),
        (("worker", "--virtual", "big"), {}, "looks like 1280x800"),
        (VIRTUAL, {"DESKQ_WORKER_KEY": None, "DESKQ_REDIS_URL": "redis://a"}, "--role worker"),
        (VIRTUAL, {"DESKQ_WORKER_KEY": "mistyped"}, "does not take DESKQ_WORKER_KEY"),
        (VIRTUAL, {"DESKQ_WORKER_KEY": API_KEY}, "has the role admin, and this needs worker"),
        (("api",), {"DESKQ_WORKER_KEY": API_KEY}, "must differ from DESKQ_API_KEY"),
        (("api",), {"DESKQ_API_KEY": None}, "Set DESKQ_API_KEY"),
        (("up",), {"PATH": "/nowhere"}, "sudo apt install redis-server xvfb openbox"),
    ],
)
def test_a_bad_set_up_is_named(fleet, arguments, settings, message):
    assert message in refusal(fleet, *arguments, **settings)


def test_no_redis(fleet):
    address = f"127.0.0.1:{free_port()}"

    message = refusal(fleet, "api", DESKQ_REDIS_URL=f"redis://:hunter2@{address}")

    assert f"Redis at {address} is unavailable" in message
    assert "hunter2" not in message


def test_a_display_that_does_not_answer(fleet):
    assert "The display cannot be used" in refusal(fleet, *REAL, DISPLAY=f":{free_port()}")


def test_no_api(fleet):
    assert "Cannot reach the API" in refusal(
        fleet, "jobs", DESKQ_URL=f"http://127.0.0.1:{free_port()}"
    )


def test_a_program_is_told_why_it_waits(caplog):
    with pytest.raises(Unreachable):
        Client(f"http://127.0.0.1:{free_port()}", "key", retry_seconds=6).workers()

    assert caplog.text.count("Trying for up to 6 seconds") == 1


@pytest.mark.parametrize("command", ["api", "up"])
def test_a_port_in_use(fleet, command):
    its_own = {
        name: fleet.api.environment[name] for name in ("DESKQ_REDIS_URL", "DESKQ_SECRET_KEY")
    }

    message = refusal(fleet, command, "--port", fleet.port, **its_own)

    assert "Choose another --port" in message


def test_an_option_for_a_batch_is_not_ignored_without_a_file():
    options = {"--max-concurrent": "2", "--sheet": "A", "--group-by": "A", "--rows": "1"}

    for option, value in options.items():
        result = CliRunner().invoke(app, ["submit", "A task", "--dry-run", option, value])

        assert str(result.exception) == f"{option} is for a batch, and so needs a --file."


def test_a_range_of_rows_that_runs_backwards_is_not_taken_for_none(tmp_path):
    (tasks := tmp_path / "tasks.txt").write_text("One\nTwo\nThree\n")

    result = CliRunner().invoke(
        app, ["submit", "--file", str(tasks), "--rows", "1,3-2", "--dry-run"]
    )

    assert "--rows takes" in str(result.exception)
