"""Keys with roles and limits, and the record of who did what."""

import httpx2
import pytest

from deskq import ApiError, Client
from tests.support.docs import examples
from tests.support.fleet import API_KEY, Run
from tests.support.model.script import click, done
from tests.support.processes import free_port
from tests.support.store import Store, step


@pytest.fixture
def holder(fleet):
    def with_new_key(role, **limits):
        made = fleet.client.add_api_key(fleet.unique(role), role, **limits)
        client = fleet.enter_context(Client(fleet.url, made.key))
        client.name, client.key = made.name, made.key
        return client

    return with_new_key


def refusal(call, *arguments, **fields):
    with pytest.raises(ApiError) as raised:
        call(*arguments, **fields)
    return raised.value.status


def test_the_how_to_page_works_and_redis_holds_no_key(fleet):
    printed = fleet.shell("".join(examples("keys.md", "sh")))

    keys = [word for word in printed.split() if word.startswith("deskq_")]
    stored = b"".join(path.read_bytes() for path in fleet.folder.glob("appendonlydir/*"))
    assert len(keys) == 2 and not any(key.encode() in stored for key in keys)
    assert "key.remove" in printed
    assert [key.name for key in fleet.client.api_keys() if "-" not in key.name] == ["approver"]


def test_a_limited_key_sends_work_nowhere_else_by_any_road(fleet, holder):
    with Store(fleet.redis) as store:
        store.member("ours", pools=["sales"])
        store.member("theirs", pools=["payroll"])
    sales = holder("submit", pools=["sales"], profiles=["shop"])
    pinned = sales.submit("a", pool="sales", on_worker="ours", profile="shop")

    for fields in ({"pool": "payroll"}, {"on_worker": "theirs"}, {"profile": "bank"}):
        fields = {"pool": "sales"} | fields
        assert refusal(sales.submit, "a", **fields) == 403
        assert refusal(sales.submit_batch, ["a", {"task": "b", **fields}], pool="sales") == 403
        assert refusal(sales.submit_batch, template="{{a}}", rows=[{"a": 1}], **fields) == 403
        theirs = fleet.client.cancel(fleet.client.submit("a", **fields))
        assert refusal(sales.retry, theirs) == 404
        assert refusal(sales.retry_batch, fleet.client.submit_batch(["a"], **fields)) == 404
    assert sales.retry(sales.cancel(pinned)).on_worker == "ours"
    assert [worker.name for worker in sales.workers()] == ["ours"]


def test_a_limited_key_sees_only_its_pools(fleet, holder):
    stores = holder("submit", pools=["stores"])
    ours = fleet.client.submit("Count the pallets", pool="stores")
    hidden = fleet.client.submit("Salaries", pool="payroll", key="salaries")
    fleet.client.submit_batch(["Salaries"] * 450, pool="payroll")
    batch = stores.submit_batch([{"task": "Guess", "key": "salaries"}], pool="stores")

    assert [job.id for job in stores.jobs()] == [ours.id]
    assert [each.id for each in stores.batches()] == [batch.id]
    assert list(stores.jobs(key="salaries")) == list(stores.jobs(search="salaries")) == []
    assert [job.task for job in stores.results(batch)] == ["(It is out of this key's reach.)"]
    assert {refusal(call, hidden) for call in (stores.get, stores.steps, stores.cancel)} == {404}


def test_a_limited_key_is_told_no_figure_of_other_pools(fleet, holder):
    with Store(fleet.redis) as store:
        for pool in ("yard", "office", "office"):
            store.submit(pool=pool)
            store.claim(store.member(fleet.unique(pool), pools=[pool]))
        store.submit(pool="attic")
        store.fail(store.claim(store.member("attic", pools=["attic"])))
    headers = {"Authorization": f"Bearer {holder('read', pools=['yard']).key}"}

    theirs = fleet.http.get("/v1/summary", headers=headers).json()

    assert (theirs["counts"], theirs["errors"]) == ({"running": 1, "needs_input": 0}, {})
    assert (theirs["partial"], fleet.http.get("/v1/summary").json()["partial"]) == (True, False)


def test_each_key_has_idempotency_keys_of_its_own(fleet, holder):
    one, other = holder("submit"), holder("submit")

    ids = [each.submit("a", idempotency_key="same").id for each in (one, other, fleet.client, one)]

    assert (len(set(ids)), ids[0]) == (3, ids[3])


def test_jobs_steps_and_the_audit_list_say_who(fleet, desk, holder):
    submitter, reviewer = holder("submit"), holder("review")
    job = submitter.submit(
        fleet.model.script(click(), done("Paid.")), pool=desk.name, approval="each"
    )
    reviewer.decide(job, reviewer.wait(job).pending.step, "approve")
    run = Run(fleet, job)
    queued = submitter.cancel(submitter.cancel(submitter.submit("a", pool="nowhere")))
    again = fleet.client.retry(queued)

    assert (run.job.submitted_by, run.steps[0].decided_by) == (submitter.name, reviewer.name)
    assert again.submitted_by == "DESKQ_API_KEY"
    first = fleet.http.get("/v1/audit?limit=2").json()
    second = fleet.http.get(f"/v1/audit?limit=1&cursor={first['next_cursor']}").json()
    assert [(e["by"], e["action"], e["subject"]) for e in first["items"] + second["items"]] == [
        ("DESKQ_API_KEY", "job.retry", queued.id),
        (submitter.name, "job.cancel", queued.id),
        ("DESKQ_API_KEY", "key.add", reviewer.name),
    ]
    batch = submitter.submit_batch(["a"], pool="nowhere")
    assert next(fleet.client.jobs(batch=batch)).submitted_by == submitter.name


def test_withdrawing_a_key_ends_its_sessions_and_streams(fleet, holder):
    reader, job = holder("read"), fleet.client.submit("a", pool="nowhere")
    with httpx2.Client(base_url=fleet.url, timeout=20) as browser:
        browser.post("/session", headers={"Authorization": f"Bearer {reader.key}"})
        assert (
            browser.post(f"/v1/jobs/{job.id}/cancel", headers={"Origin": fleet.url}).status_code
            == 403
        )
        with browser.stream("GET", f"/v1/jobs/{job.id}/events") as stream:
            lines = stream.iter_lines()
            next(line for line in lines if line == "event: job")

            fleet.client.remove_api_key(reader.name)

            assert "event: job" not in list(lines)
        assert (browser.get("/v1/jobs").status_code, refusal(reader.workers)) == (401, 401)


def test_a_lost_reply_costs_no_name_and_leaves_no_unseen_key(fleet):
    def add(once):
        body = {"name": "twice-made", "role": "read", "profiles": []}
        return fleet.http.post("/v1/keys", json=body, headers={"Idempotency-Key": once})

    lost, seen = add("a").json(), add("a").json()

    assert (add("b").status_code, seen["profiles"]) == (409, [])
    assert refusal(Client(fleet.url, lost["key"]).workers) == 401
    assert list(Client(fleet.url, seen["key"]).profiles()) == []


def test_a_key_that_is_limited_by_pool_has_no_profile_that_it_was_not_given(fleet, holder):
    clerk = holder("submit", pools=["sales"])
    theirs = fleet.client.submit("a", pool="sales", profile="bank")

    assert refusal(clerk.submit, "a", pool="sales", profile="bank") == 403
    assert refusal(clerk.get, theirs) == 404
    assert holder("submit").submit("a", profile="bank").profile == "bank"


@pytest.mark.parametrize("place", [{"pool": "vault"}, {"pool": "mill", "profile": "bank"}])
def test_a_limited_key_adopts_no_job_from_beyond_its_limits(fleet, holder, place):
    clerk = holder("submit", pools=["mill"])
    theirs, ours = fleet.unique("key"), fleet.unique("key")
    with Store(fleet.redis) as store:
        member = store.member(fleet.unique("w"), ["vault", "mill"], ["feature:profiles"])
        for key, fields in ((theirs, place), (ours, {"pool": "mill"})):
            acted = store.submit(key=key, **fields)
            store.fail(store.claim(member), step())
    taking = {"pool": "mill", "include_acted": True}

    assert refusal(clerk.submit, "a", key=theirs, **taking) == 409
    assert clerk.submit_batch([{"task": "a", "key": theirs}], **taking).already == 1
    assert clerk.cancel(clerk.submit("a", key=ours, **taking)).retry_of == acted.id


def test_each_key_has_a_quota_for_its_files(fleet, holder):
    api = fleet.start_api(port := free_port(), DESKQ_FILE_QUOTA="1MiB")
    one, other = (Client(f"http://127.0.0.1:{port}", holder("submit").key) for _ in "ab")
    content = bytes(400_000)

    first = [one.upload(content, idempotency_key="again") for _ in range(3)][-1]
    job = one.cancel(one.submit("a", files={"a": first, "b": one.upload(content)}))

    with pytest.raises(ApiError, match=r"over 1.0MiB.*DESKQ_FILE_QUOTA") as refused:
        one.upload(content)
    assert (refused.value.status, bool(other.upload(content))) == (413, True)
    fleet.client.delete(job)
    assert one.upload(content) != one.upload(content)
    api.stop()


def test_metrics_need_a_key_unless_they_are_opened(fleet, holder):
    api = fleet.start_api(port := free_port(), DESKQ_METRICS_NEED_KEY=0)
    url = f"{fleet.url}/metrics"

    assert httpx2.get(f"http://127.0.0.1:{port}/metrics").status_code == 200
    assert httpx2.get(url).status_code == 401
    assert httpx2.get(url, headers={"Authorization": f"Bearer {API_KEY}"}).status_code == 200
    limited = holder("read", pools=["yard"]).key
    assert httpx2.get(url, headers={"Authorization": f"Bearer {limited}"}).status_code == 403
    api.stop()
