"""Every dialect, from the API to a real window."""

import base64
import io

import pytest
from PIL import Image

from tests.support.model.script import call, click, done

MIDDLE = (640, 400, 1)


@pytest.fixture(
    scope="module",
    params=["chat", "responses", "computer", "messages", "anthropic-computer", "gemini-computer"],
)
def _desk(fleet, request):
    yield (desk := fleet.desk(DESKQ_DIALECT=request.param, DESKQ_SCREENSHOTS_KEPT=4))
    desk.stop()


def test_actions_land_and_the_history_carries_notes_and_reasoning(desk):
    thoughtful = call("type_text", "Now the name.", text="Zoë")
    thoughtful.reasoning = "opaque"

    run = desk.run(click(), call("press_keys", keys=["Return"]), thoughtful, done())

    assert (desk.window.clicks, desk.window.text) == ([MIDDLE], "\nZoë")
    assert (run.ending, run.job.answer) == ("completed", "Done.")
    assert [step.tool for step in run.steps] == ["click", "press_keys", "type_text"]
    assert (run.steps[0].points, run.steps[2].note) == ([(0.5, 0.5)], "Now the name.")
    last = run.requests[-1]  # in some dialects, the model thinks again between note and call
    assert (last.notes, set(last.reasoning)) == (["Now the name."], {"opaque"})
    assert [len(request.images) for request in run.requests] == [1, 2, 3, 4]


def test_instructions_and_reference_images_stay_in_every_request(fleet, desk):
    Image.new("RGB", (40, 30), "blue").save(file := io.BytesIO(), "JPEG")
    inline = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
    link = "https://images.invalid/logo.png"

    run = desk.run(click(), click(), done(), instructions="Be brief.", images=[inline, link] * 3)

    if desk.environment["DESKQ_DIALECT"] == "computer":  # which takes none but the screen
        assert ("too many images" in run.job.error.message, run.requests) == (True, [])
        return
    for request in run.requests:
        assert request.image_urls[:2] == [inline, link]
        assert request.system.endswith("Be brief.")
    assert run.job.images[0].startswith("file_")
    assert "base64" not in fleet.redis.client.get(f"deskq:spec:{run.job.id}")


def test_a_bad_model_fails_that_job_alone(desk):
    assert "does not exist" in desk.run(done(), model="nonesuch").job.error.message
    assert desk.run(done()).ending == "completed"
