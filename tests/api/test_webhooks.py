"""Webhooks, judged by what a receiver got and could verify."""

import json
import random
import ssl
import sys
import threading

import pytest

from deskq import Batch, Job
from tests.support.certificates import self_signed
from tests.support.docs import examples
from tests.support.fleet import Fleet
from tests.support.model.script import click, done
from tests.support.processes import Process, clean_environment, free_port, is_listening, until
from tests.support.receiver import Receiver
from tests.support.store import KEY, Store


@pytest.fixture
def receive(fleet):
    receivers = []

    def new_receiver(*events, **more):
        receivers.append(Receiver(fleet.client, *events, **more))
        return receivers[-1]

    yield new_receiver
    for receiver in receivers:
        receiver.stop()


def end_a_job(fleet):
    return fleet.client.cancel(fleet.client.submit("a", pool="nowhere"))


def test_each_event_tells_of_its_subject_as_it_was_then(fleet, desk, receive):
    is_up = threading.Event()
    receiver, choosy = receive(answer=lambda: is_up.wait(9) and 204), receive("batch.ended")
    task = fleet.model.script(click(), done("Paid."))
    batch = fleet.client.submit_batch([task], pool=desk.name, approval="each", secrets={"A": "b"})
    job = fleet.client.wait(next(fleet.client.jobs(batch=batch)))
    fleet.client.pause_batch(fleet.client.pause_batch(batch))
    fleet.client.wait(fleet.client.decide(job, 1, "approve"))
    with Store(fleet.redis) as store:
        ailing = store.member("ailing").model_copy(update={"trouble": "No display."})
        for _ in range(2):
            store.run(store.workers.heartbeat(KEY, ailing))
    is_up.set()

    until(lambda: len(receiver.accepted) == 5 and not receiver.entry.waiting and choosy.accepted)
    (waiting,), (ended,) = (
        map(Job.model_validate, receiver.of_type(f"job.{t}")) for t in ("needs_input", "ended")
    )
    assert (waiting.status, waiting.pending.tool, waiting.task) == ("needs_input", "click", task)
    assert ended == fleet.client.get(job)
    assert [Batch(**each).paused for each in receiver.of_type("batch.paused")] == [True]
    assert Batch(**receiver.of_type("batch.ended")[0]) == fleet.client.get_batch(batch)
    assert receiver.of_type("worker.unhealthy")[0]["reason"] == "No display."
    assert (len(choosy.accepted), receiver.forged) == (1, 0)


def test_a_refused_event_comes_again_under_its_id_and_no_redirect_is_followed(fleet, receive):
    answers = [307, 500, 200]
    receiver = receive("job.ended", answer=lambda: answers.pop(0))

    end_a_job(fleet)

    until(lambda: len(receiver.entry.deliveries) == 3)
    assert (len(set(receiver.tries)), receiver.tries[0][0]) == (1, "/")
    problems = [delivery.problem for delivery in receiver.entry.deliveries]
    assert problems == [None, "It answered 500.", "It answered 307."]
    listed = fleet.cli("webhooks").stdout
    assert "It answered 500." in listed and "Private" not in listed and "whsec_" not in listed


def test_over_https_an_event_goes_only_to_a_receiver_whose_certificate_is_trusted(tmp_path):
    def certified(name):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self_signed(tmp_path, name))
        return context

    contexts = certified("trusted"), certified("stranger")
    with Fleet(tmp_path, api_settings={"SSL_CERT_FILE": tmp_path / "trusted.pem"}) as fleet:
        trusted, stranger = (Receiver(fleet.client, "job.ended", tls=each) for each in contexts)

        job = end_a_job(fleet)

        assert until(lambda: trusted.of_type("job.ended"))[0]["id"] == job.id
        assert "certificate" in until(lambda: stranger.entry.deliveries)[0].problem
        assert not stranger.tries
        trusted.stop()
        stranger.stop()


def test_an_event_is_given_up_after_a_day(fleet, receive):
    receiver = receive("job.ended", answer=lambda: 500)
    end_a_job(fleet)
    events = f"deskq:webhook:{receiver.webhook.id}:events"
    ((event_id, text),) = fleet.redis.client.hgetall(events).items()

    aged = json.loads(text) | {"at": json.loads(text)["at"] - 24 * 3600 * 1000}
    fleet.redis.client.hset(events, event_id, json.dumps(aged))

    until(lambda: (receiver.entry.dropped, receiver.entry.waiting) == (1, 0))


def test_a_full_outbox_counts_what_it_drops(fleet, receive):
    receiver = receive("job.ended")
    due = f"deskq:webhook:{receiver.webhook.id}:due"
    fleet.redis.client.eval(
        "for i = 1, 200000 do redis.call('ZADD', KEYS[1], '+inf', i) end", 1, due
    )

    end_a_job(fleet)

    assert (receiver.entry.dropped, receiver.entry.waiting) == (1, 200_000)


def test_a_receiver_that_hangs_delays_no_other(fleet, receive):
    is_released = threading.Event()
    hanging, quick = receive(answer=lambda: is_released.wait(60) and 204), receive("job.ended")

    fleet.client.cancel_batch(fleet.client.submit_batch(["a"] * 100, pool="nowhere"))

    until(lambda: len(quick.accepted) == 100 and hanging.tries)
    assert hanging.accepted == {}
    is_released.set()


def test_no_event_is_lost_to_a_killed_api_or_redis(fleet, receive):
    chance, other = random.Random(1), fleet.start_api(free_port())
    answers = iter([chance.choice([204, 500]) for _ in range(150)])
    receiver = receive("job.ended", answer=lambda: next(answers, 204))
    batch = fleet.client.cancel_batch(fleet.client.submit_batch(["a"] * 300, pool="nowhere"))

    until(lambda: receiver.tries)
    other.kill()
    fleet.redis.kill()
    fleet.redis.start()

    until(lambda: not receiver.entry.waiting, 90)
    ids = [job["id"] for job in receiver.of_type("job.ended")]
    assert sorted(ids) == sorted(job.id for job in fleet.client.jobs(batch=batch))


def test_the_how_to_page_works(fleet):
    port = free_port()
    register, test = (each.replace("9000", str(port)) for each in examples("webhooks.md", "sh"))
    (program,) = examples("webhooks.md", "python")
    _, webhook, _, secret = fleet.shell(register).split()
    command = [sys.executable, "-u", "-c", program.replace("9000", str(port))]
    environment = clean_environment(WEBHOOK_SECRET=secret)
    receiver = fleet.own(Process(command, fleet.folder / "receiver.log", environment))
    until(lambda: is_listening(port), what=lambda: receiver.log)

    assert "Delivered." in fleet.shell(test, WEBHOOK=webhook)
    batch = fleet.client.cancel_batch(fleet.client.submit_batch(["a"], pool="nowhere"))

    until(lambda: f"batch.ended {batch.id}" in receiver.log)
    assert fleet.cli("webhooks", "remove", webhook).returncode == 0
    assert list(fleet.redis.client.scan_iter(f"deskq:*{webhook}*")) == []
