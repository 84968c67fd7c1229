"""A worker's machine holds no key to the fleet, whoever gets hold of it."""

import re
from dataclasses import replace

import pytest
import redis
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from deskq import ApiError
from deskq_api.workers.redis_users import COMMANDS
from deskq_schemas.protocol import PROTOCOL_HEADER, TOKEN_HEADER
from tests.api.test_access import DECLARED
from tests.support.by_hand import HandWorker
from tests.support.fleet import API_KEY, Fleet, Run
from tests.support.model.script import HANG, call, click, done
from tests.support.processes import free_port, until
from tests.support.redis_server import PASSWORD


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """With a lease this long, nothing but a wake-up makes a worker look for a job."""
    with Fleet(tmp_path_factory.mktemp("fleet"), DESKQ_LEASE_SECONDS=600) as fleet:
        yield fleet


def key_for(fleet, *pools):
    return fleet.client.add_api_key(fleet.unique("desk"), "worker", pools=pools)


@pytest.fixture(scope="module")
def desk(fleet):
    key = key_for(fleet, "sales", "desk")
    desk = fleet.desk("--pool", "sales", name="desk", DESKQ_WORKER_KEY=key.key)
    desk.key = key
    return desk


@pytest.fixture(scope="module")
def others(fleet, desk):
    """Jobs that are none of an intruder's business: in hand, in another pool, and for a name."""
    secret = {"secrets": {"PIN": "4711-pin"}, "files": {"a": fleet.client.upload(b"theirs")}}
    neighbour, payroll = HandWorker(fleet, pools=["sales"]), HandWorker(fleet, "pc", pools=["pay"])
    fleet.client.submit("In hand", on_worker=neighbour.name, **secret)
    neighbour.claim()
    payroll.enrol()
    payroll.http.post("/v1/fleet/sign-off", json=payroll.own)
    fleet.client.submit("For a name", on_worker="pc", **secret)
    fleet.client.submit_batch(["Salaries"], pool="pay", **secret)
    return list(fleet.client.jobs())


def held_by(desk):
    return desk.environment["DESKQ_WORKER_KEY"]


def test_its_machine_holds_no_other_key(fleet, desk):
    desk.run(click(), done())
    files = [path for path in (fleet.folder / "desk-data").rglob("*") if path.is_file()]
    url = HandWorker(fleet, key=held_by(desk), pools=[]).enrol().redis_url

    held = f"{desk.environment} {desk.log} {url} {[path.read_bytes() for path in files]}"

    assert not any(each in held for each in (API_KEY, PASSWORD, "secret-key-of-the-tests"))


def test_through_the_api_it_reaches_no_job_but_its_own_attempt(fleet, desk, others):
    intruder = HandWorker(fleet, key=held_by(desk), pools=[])
    intruder.enrol()
    own = fleet.client.submit("Its own", on_worker=intruder.name)
    attempt, before = intruder.claim(), [fleet.client.get(job) for job in others]
    headers = intruder.headers | {TOKEN_HEADER: attempt.token, "Origin": fleet.url}

    def is_let_through(route, job):
        method, path = (
            route.replace("{job_id}", job.id).replace("{batch_id}", str(job.batch)).split()
        )
        path = re.sub(r"\{\w+\}", "1", path)
        if method != "SOCKET":
            return intruder.http.request(method, path, headers=headers).status_code != 403
        try:
            connect(f"ws{fleet.url[4:]}{path}", additional_headers=headers, proxy=None).close()
        except InvalidStatus:
            return False
        return True

    closed = [route for route in DECLARED if DECLARED[route] not in ("anyone", "monitor", "worker")]
    assert [route for route in closed for job in others if is_let_through(route, job)] == []
    assert is_let_through("GET /v1/attempts/{job_id}/1/history", own)
    assert not is_let_through("POST /session", own)
    for theirs in (replace(attempt, job_id=job.id) for job in others):
        ending = theirs.post("finish", ending={"status": "completed"})
        writes = theirs.record(), theirs.post("renew"), theirs.post("give-back", why="No."), ending
        assert {each.status_code for each in writes} == {403}
    assert [fleet.client.get(job) for job in others] == before


def test_it_claims_from_no_other_pool_and_under_no_others_name(fleet, desk, others):
    def refusal(**identity):
        reply = HandWorker(fleet, key=held_by(desk), **identity).heartbeat()
        assert reply.status_code == 403
        return reply.text

    owner = HandWorker(fleet, key=key_for(fleet, "sales").key, pools=[])
    assert owner.enrol().pools == ["sales"]
    owner.http.post("/v1/fleet/sign-off", json=owner.own)

    assert "is not for the pool pay" in refusal(pools=["sales", "pay"])
    assert "belongs to the pool pay" in refusal(name="pc", pools=[])
    assert "belongs to the key" in refusal(name=owner.name, pools=[])
    odd = HandWorker(fleet, key=held_by(desk), pools=[])
    odd.beat = odd.beat.model_copy(update={"offers": ["app:*"]})
    assert odd.heartbeat().status_code == 422
    assert HandWorker(fleet, key=held_by(desk), pools=[]).claim() is None


def test_in_redis_it_can_take_its_own_wake_ups_and_nothing_else(fleet, desk, others):
    standing = HandWorker(fleet, key=held_by(desk), pools=[]).enrol()
    theirs, everything = redis.Redis.from_url(standing.redis_url), fleet.redis.client
    user = everything.acl_getuser(theirs.get_connection_kwargs()["username"])

    assert (user["categories"], set(user["commands"])) == (["-@all"], set(COMMANDS))
    assert (user["channels"], user["selectors"]) == ([], [])
    assert theirs.brpop(["deskq:wake:pool.sales"], 0.01) is None
    refused = [["BRPOP", key, "0.01"] for key in everything.scan_iter() if "wake:" not in key]
    refused += map(str.split, ["BRPOP deskq:wake:pool.pay 0.01", "LPUSH deskq:wake:pool.sales a"])
    refused += map(str.split, ["KEYS *", "EVAL return 0", "SUBSCRIBE deskq:changes", "ACL LIST"])
    for command in refused:
        with pytest.raises(redis.exceptions.NoPermissionError):
            theirs.execute_command(*command)


def test_celery_wakes_it_within_those_rights_also_after_a_restart_of_redis(fleet, desk):
    fleet.redis.kill()
    fleet.redis.start()

    def is_listening():
        clients = fleet.redis.client.client_list()
        return any((each["user"], each["cmd"]) == ("deskq.0.desk", "brpop") for each in clients)

    until(is_listening)
    assert [desk.run(done()).ending for _ in range(2)] == ["completed"] * 2
    # The client's introduction of itself is refused, which it does not mind.
    refused = {each["object"].partition("|")[0] for each in fleet.redis.client.acl_log()}
    assert refused <= {"AUTH", "HELLO", "client"}


def test_withdrawing_a_key_stops_its_worker_in_mid_job(fleet):
    key = key_for(fleet, "short-lived")
    desk = fleet.desk(name="short-lived", DESKQ_WORKER_KEY=key.key)
    job = desk.submit(call("type_text", text="a" * 190_000), HANG)
    until(lambda: desk.window.keys)

    fleet.client.remove_api_key(key.name)

    assert desk.popen.wait(30) == 1 and "wrong, or withdrawn" in desk.log
    assert (desk.entry.state, len(desk.window.keys) < 190_000) == ("offline", True)
    assert "deskq.0.short-lived" not in fleet.redis.client.acl_users()
    fleet.redis.client.zadd("deskq:leases", {job.id: 0})
    fleet.redis.client.hdel("deskq:sweep", "spare_until")
    assert Run(fleet, job).ending == "worker_lost"
    assert HandWorker(fleet, "short-lived", key_for(fleet, "short-lived").key).enrol()


def test_a_workers_key_needs_pools(fleet):
    with pytest.raises(ApiError, match="a worker's key needs them"):
        fleet.client.add_api_key("everywhere", "worker")


def test_a_worker_of_another_protocol_is_told_what_to_install(fleet):
    worker = HandWorker(fleet)
    worker.http.headers[PROTOCOL_HEADER] = "99"

    reply = worker.heartbeat()

    assert reply.status_code == 426 and "protocol 99" in reply.text and "Install" in reply.text


def test_where_redis_makes_no_users_the_operator_supplies_one(tmp_path):
    rights = "~deskq:wake:*", *COMMANDS
    with Fleet(tmp_path, DESKQ_LEASE_SECONDS=600) as fleet:
        fleet.redis.client.execute_command("ACL", "SETUSER", "waker", "on", ">word", *rights)
        fleet.redis.client.execute_command("ACL", "SETUSER", "default", "-acl")
        advice = HandWorker(fleet).heartbeat().text
        assert " ".join(rights) in advice and "DESKQ_WORKER_REDIS_URL" in advice
        own = dict.fromkeys(("DESKQ_REDIS_URL", "DESKQ_WORKER_REDIS_URL"), fleet.redis.url)
        assert "can reach jobs" in fleet.cli("api", "--port", free_port(), **own).stderr

        supplied = fleet.redis.url.replace(f":{PASSWORD}", "waker:word")
        fleet.api.environment["DESKQ_WORKER_REDIS_URL"] = supplied
        fleet.restart_api()

        assert HandWorker(fleet).enrol().redis_url == supplied
        assert fleet.desk().run(done()).ending == "completed"
