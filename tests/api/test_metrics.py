"""/metrics, read as Prometheus would read it."""

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.fleet import API_KEY
from tests.support.model.script import call, click, done, error
from tests.support.processes import free_port, until


def scrape(url):
    key = {"Authorization": f"Bearer {API_KEY}"}
    text = httpx2.get(f"{url}/metrics", headers=key).raise_for_status().text
    return {
        (sample.name.removeprefix("deskq_"), *filter(None, sample.labels.values())): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def test_every_api_process_counts_the_whole_fleets_work_once(fleet):
    desk = fleet.desk()
    answer = done(delay=0.3)
    runs = [
        desk.run(error(500, "oops"), click(delay=0.3), click(), error(429, "slow"), answer),
        desk.run(call("done", summary="No.", success=False)),
    ]
    fleet.client.cancel(fleet.client.submit("Never", pool="nowhere"))
    fleet.client.pause_worker(desk.name)

    fleet.start_api(port := free_port())

    metrics = scrape(fleet.url)
    assert scrape(f"http://127.0.0.1:{port}") == metrics
    expected = {
        ("jobs_ended_total", "completed"): 1,
        ("jobs_ended_total", "gave_up", "failed"): 1,
        ("jobs_ended_total", "timeout", "failed"): 0,
        ("jobs_ended_total", "cancelled"): 1,
        ("workers", "paused"): 1,
        ("workers", "idle"): 0,
        ("queue_depth", desk.name): 0,
        ("steps_total", "done"): 4,
        ("step_seconds_count",): 4,
        ("model_seconds_bucket", "+Inf"): 4,
        ("retries_total", "unavailable"): 1,
        ("retries_total", "rate_limited"): 1,
        ("model_requests_total",): 6,
        ("tokens_total", "input"): sum(run.job.usage.input_tokens for run in runs),
    }
    assert {name: metrics.get(name) for name in expected} == expected
    model_seconds = [step.timings.model_ms / 1000 for run in runs for step in run.all_steps]
    assert metrics["model_seconds_sum",] == pytest.approx(sum(model_seconds), abs=0.01)
    assert metrics["model_seconds_bucket", "0.25"] == sum(each <= 0.25 for each in model_seconds)


def test_a_queues_depth_holds_whole_batches_but_not_paused_ones(fleet):
    fleet.client.submit("The oldest, with the lowest priority", pool="deep", priority=0)
    until(lambda: scrape(fleet.url)["queue_oldest_age_seconds", "deep"] > 0.5)
    fleet.client.submit("Urgent", pool="deep", priority=9)
    fleet.client.submit("Pinned", on_worker="desk.7")
    batch = fleet.client.submit_batch(["a"] * 100, pool="deep")

    metrics = scrape(fleet.url)
    assert (metrics["queue_depth", "deep"], metrics["queue_depth", "worker:desk.7"]) == (102, 1)
    assert metrics["queue_oldest_age_seconds", "deep"] > 0.5

    fleet.client.pause_batch(batch)

    metrics = scrape(fleet.url)
    assert (metrics["queue_depth", "deep"], metrics["queue_paused", "deep"]) == (2, 100)
    assert metrics["jobs", "queued"] == 103
