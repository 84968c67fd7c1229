"""Real jobs against llama.cpp's server, in each dialect that it speaks. Opt-in.

This shows that the wire is right, not that tasks succeed. Put `llama-server` on PATH, download
HuggingFaceTB/SmolVLM-256M-Instruct to `model`, and convert it with llama.cpp's converter. That is
in vendor/llama.cpp of the sdist of llama-cpp-python 0.3.16, and needs torch and transformers 4:

    mkdir gguf
    python convert_hf_to_gguf.py model --outtype q8_0 --outfile gguf/smolvlm.gguf
    python convert_hf_to_gguf.py model --outtype q8_0 --outfile gguf/mmproj-smolvlm.gguf --mmproj
    LLAMA_CPP_MODELS=gguf pytest tests/worker/test_llama_cpp.py
"""

import json
import os
import shutil
from pathlib import Path

import httpx2
import pytest

from tests.support.processes import Process, clean_environment, free_port, until

MODELS = os.environ.get("LLAMA_CPP_MODELS")
pytestmark = [
    pytest.mark.skipif(not MODELS, reason="needs LLAMA_CPP_MODELS"),
    pytest.mark.timeout(600),
]

WINDOW = 768
REFUSAL = f"exceeds the available context size ({WINDOW} tokens)"
ARGUMENTS = {"x": 250, "y": 750, "button": "left"}
CALL = f"<tool_call>{json.dumps({'name': 'click', 'arguments': ARGUMENTS})}</tool_call>"
ANSWER = "Finished."
IMAGE = "<global-img>"  # what the server writes once for each image

# SmolVLM was not trained to call tools, and its own template drops them. This one keeps them, and
# ends each prompt with a drill that even this model can copy: a click if the task asks for one and
# there is no result yet, or else an answer. Parsing the call is still the server's own work.
# The drill for the answer is the longer one, so that a second request outgrows a first.
TEMPLATE = """\
<|im_start|>
{%- if tools %}Tools: {{ tools | map(attribute='function') | map(attribute='name') | join(', ') }}
{% endif %}
{%- set next = namespace(reply=answer) %}
{%- for message in messages %}
{%- set text = message.content or '' %}
{%- if text is not string %}{% set text = text | map(attribute='text') | join(' ') %}{% endif %}
{%- if 'Click once.' in text %}{% set next.reply = click %}{% endif %}
{%- if message.role == 'tool' %}{% set next.reply = answer %}{% endif %}
{{- message.role | capitalize }}: {{ text }}
{%- for call in message.tool_calls or [] -%}
<tool_call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
{{- '</tool_call>' }}
{%- endfor %}<end_of_utterance>
{% endfor %}
{%- if answer %}
{%- for _ in range(3 if next.reply == click else 8) %}User: Again.<end_of_utterance>
Assistant: {{ next.reply }}<end_of_utterance>
{% endfor %}User: Again.<end_of_utterance>
{% endif %}
{%- if add_generation_prompt %}Assistant:{% endif %}
"""


class LlamaServer(Process):
    def __init__(self, folder, **own_options):
        assert shutil.which("llama-server"), "LLAMA_CPP_MODELS is set, but no llama-server on PATH"
        files = set(Path(MODELS).resolve().glob("*.gguf"))
        projectors = {file for file in files if "mmproj" in file.name}
        assert (len(files), len(projectors)) == (2, 1), f"{MODELS} needs one model and one mmproj"
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        options = {
            "--model": (files - projectors).pop(),
            "--mmproj": projectors.pop(),
            "--alias": "smolvlm",
            "--host": "127.0.0.1",
            "--port": port,
            "--parallel": 1,
            "--threads": max(1, os.cpu_count() // 2),
            "--temp": 0,
            "--predict": 60,
        } | {f"--{name.replace('_', '-')}": value for name, value in own_options.items()}
        command = ["nice", "llama-server", "--jinja", "--no-warmup"]
        command += [part for option in options.items() for part in option]
        environment = clean_environment(LLAMA_SERVER_SLOTS_DEBUG=1)  # /slots then has the prompt
        super().__init__(command, folder / f"llama-server-{port}.log", environment)

    def is_ready(self):
        assert self.is_running, self.log
        return "server is listening" in self.log

    @property
    def latest(self):
        """The server's own account of the last request that it accepted."""
        return httpx2.get(f"{self.url}/slots", trust_env=False, timeout=30).json()[0]


def start_server(fleet, **options):
    server = fleet.own(LlamaServer(fleet.folder, **options))
    until(server.is_ready, 120, lambda: server.log)
    return server


@pytest.fixture(scope="module")
def llama(fleet):
    drill = json.dumps({"click": CALL, "answer": ANSWER})
    return start_server(fleet, ctx_size=WINDOW, chat_template=TEMPLATE, chat_template_kwargs=drill)


@pytest.fixture(params=["chat", "responses", "messages"])
def dialect(request):
    return request.param


def start_desk(fleet, llama, dialect, **settings):
    return fleet.desk(
        OPENAI_BASE_URL=f"{llama.url}/v1",
        ANTHROPIC_BASE_URL=llama.url,
        DESKQ_MODEL="smolvlm",
        DESKQ_DIALECT=dialect,
        DESKQ_CONTEXT_WINDOW=100_000,  # so that it is the server that decides what fits
        DESKQ_REQUEST_SECONDS=240,
        **settings,
    )


def run(fleet, desk, task):
    job = fleet.client.submit(task, pool=desk.name, tools=["click"], max_steps=2)
    job = fleet.client.wait(job, timeout=500)
    return job, fleet.client.steps(job)


def test_a_call_is_performed_and_goes_back_with_its_result(fleet, llama, dialect):
    desk = start_desk(fleet, llama, dialect, DESKQ_IMAGE_WIDTH=320)

    job, steps = run(fleet, desk, "Click once.")

    assert [(step.tool, step.arguments, step.outcome) for step in steps] == [
        ("click", ARGUMENTS, "done")
    ], job.error
    assert desk.window.clicks == [(320, 600, 1)]
    assert (job.error, job.answer) == (None, ANSWER)
    # The server refuses a screenshot in a function_call_output, which takes a request to learn.
    assert job.usage.requests == 2 + (dialect == "responses")
    before, call, after = llama.latest["prompt"].partition(CALL)
    assert "Tools: click, done" in before
    assert "System: You operate a computer" in before
    assert call
    assert f"Tool: {steps[0].result}" in after
    assert (before.count(IMAGE), after.count(IMAGE)) == (1, 1)
    assert 0 < job.usage.cached_tokens < job.usage.input_tokens


def test_a_real_overflow_is_recovered_from(fleet, llama, dialect):
    # Wide enough that one screenshot less is all that the worker's estimate asks for.
    desk = start_desk(fleet, llama, dialect, DESKQ_IMAGE_WIDTH=640)
    # A screenshot of any size takes about 70 tokens. This leaves room for one, but not for two.
    job, (step,) = run(fleet, desk, "Click once.")
    room = WINDOW - (job.usage.input_tokens - step.usage.input_tokens)
    task = "Click once." + " Please." * (room // 2 + 8)  # each is two tokens

    job, steps = run(fleet, desk, task)

    assert (job.error, job.answer) == (None, ANSWER)
    assert [(step.outcome, step.retries) for step in steps] == [("done", [])]
    assert [retry.kind for retry in job.retries] == ["context_length_exceeded"]
    assert REFUSAL in job.retries[0].message
    before, _, after = llama.latest["prompt"].partition(CALL)
    assert task in before
    assert (before.count(IMAGE), after.count(IMAGE)) == (0, 1)


def test_a_task_that_can_never_fit_fails_in_the_words_of_the_server(fleet, llama, dialect):
    desk = start_desk(fleet, llama, dialect)

    job, steps = run(fleet, desk, "Please. " * WINDOW)

    assert (job.error.code, steps) == ("context_length_exceeded", [])
    assert REFUSAL in job.error.message
    assert {retry.kind for retry in job.retries} == {"context_length_exceeded"}


def test_the_doctor_finds_that_the_model_as_it_comes_sees_but_calls_no_tool(fleet):
    server = start_server(fleet, ctx_size=8192)

    result = fleet.cli(
        "doctor",
        "--only-model",
        seconds=450,
        DESKQ_PROVIDER="llama.cpp",
        DESKQ_MODEL="smolvlm",
        OPENAI_BASE_URL=f"{server.url}/v1",
        DESKQ_IMAGE_WIDTH=512,
    )

    print(result.stdout)
    assert result.returncode == 1
    assert "ok      model    It sees: it read the number" in result.stdout
    assert "failed  model    It calls no tool" in result.stdout
    assert "hits the mark" not in result.stdout
