"""`deskq mcp` with the official client, and a real desktop."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters

from tests.support.docs import examples
from tests.support.fleet import API_KEY, DESKQ
from tests.support.model.script import call, click, done


def test_an_assistant_runs_jobs_to_their_end_and_cannot_approve(fleet, desk):
    (configuration,) = examples("mcp.md", "json")
    entry = json.loads(configuration)["mcpServers"]["deskq"]
    settings = dict(zip(entry["env"], (fleet.url, API_KEY), strict=True))
    server = StdioServerParameters(
        command=sys.executable, args=[*DESKQ[1:], *entry["args"]], env=settings
    )
    task = fleet.model.script(click(), call("wait", seconds=2), done("Clicked."))
    risky, row, progress = fleet.model.script(click()), fleet.model.script(done("Row.")), []

    async def note(steps, total, message):
        progress.append(steps)

    async def converse():
        async with Client(server) as client:

            async def ask(tool, **arguments):
                result = await client.call_tool(tool, arguments, progress_callback=note)
                assert not result.is_error, result.content
                return result.structured_content or result.content

            job = await ask("submit_job", task=task, pool=desk.name)
            job = await ask("get_job", job_id=job["id"], wait_seconds=60)
            assert (job["status"], job["answer"], 2 in progress) == ("completed", "Clicked.", True)
            assert (await ask("see_screen", job_id=job["id"]))[0].mime_type == "image/png"

            job = await ask("submit_job", task=risky, pool=desk.name, approval="each")
            assert (await ask("get_job", job_id=job["id"], wait_seconds=60))["pending"]
            await ask("cancel_job", job_id=job["id"])

            batch = await ask("submit_batch", template="{{a}}", rows=[{"a": row}], pool=desk.name)
            await ask("get_batch", batch_id=batch["id"], wait_seconds=60)
            assert (await ask("get_results", batch_id=batch["id"]))["result"][0]["answer"] == "Row."

            missing = await client.call_tool("get_job", {"job_id": "job_1"})
            assert missing.is_error and "There is no job" in missing.content[0].text
            return {tool.name for tool in (await client.list_tools()).tools}

    assert asyncio.run(converse()) == {
        *("submit_job", "get_job", "cancel_job", "see_screen"),
        *("submit_batch", "get_batch", "get_results", "cancel_batch"),
    }
    assert desk.window.clicks == [(960, 540, 1)]
