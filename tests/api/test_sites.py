"""Which sites a job gets from what was submitted."""

import pytest

from deskq import ApiError
from deskq_schemas.sites import allows, normalised, origins_in

SECRETS = {"secrets": {"PIN": "7741"}}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("site", "address", "is_allowed"),
    [
        ("https://a.example", "https://A.example:443/b?c", True),
        ("https://a.example", "http://a.example", False),
        ("http://a.example", "https://a.example", True),
        ("https://a.example", "https://a.example:8443", False),
        ("https://a.example", "https://a.example.evil.example", False),
        ("https://a.example", "https://a.example@evil.example", False),
        ("https://a.example", "blob:https://a.example/1", True),
        ("a.example", "http://a.example:8000", True),
        ("a.example", "https://b.a.example", False),
        ("a.example", "file://a.example/etc/passwd", False),
        ("a.example:8000", "http://a.example:8001", False),
        ("*.a.example", "https://c.b.a.example", True),
        ("*.a.example", "https://a.example", False),
        ("*.a.example", "https://evila.example", False),
        ("bücher.example", "https://xn--bcher-kva.example", True),
        ("[::1]", "http://[::1]:80/", True),
        ("*", "file:///a", True),
    ],
)
def test_a_site_covers_just_what_it_names(site, address, is_allowed):
    assert allows([normalised(site)], address) is is_allowed


@pytest.mark.quick
def test_addresses_are_found_as_people_write_them():
    text = """See https://a.example. Or (http://B.example:8080/x), <https://u:p@c.example/>,
    https://{{tenant}}.example, https://shop.{{tld}}, https://d.example:{{port}}, e.example"""

    assert origins_in([text]) == ["https://a.example", "http://b.example:8080", "https://c.example"]
    assert origins_in(["打开https://a.example并登录"]) == ["https://a.example"]


@pytest.mark.parametrize(
    ("fields", "sites", "keeps_to_sites"),
    [
        ({}, "abc", False),
        (SECRETS, "abc", True),
        ({"profile": "shop"}, "abc", True),
        ({"profile": "shop", "by_person": True}, "abc", False),
        ({"sites": ["HTTPS://D.example/"]}, "ad", True),
        ({"sites": []}, "a", True),
    ],
)
def test_sites_come_from_what_the_submitter_wrote(fleet, fields, sites, keeps_to_sites):
    fields = {"launch": ["https://a.example/x"], "instructions": "Or https://c.example"} | fields
    rows = [{"link": "https://evil.example"}]

    job = fleet.client.submit("Open https://b.example", **fields)
    batch = fleet.client.submit_batch(
        template="https://b.example {{link}}", rows=rows, again=True, **fields
    )
    retry = fleet.client.retry(fleet.client.cancel(next(fleet.client.jobs(batch=batch))))

    for each in (job, retry):
        assert each.sites == [f"https://{letter}.example" for letter in sites]
        assert each.keeps_to_sites is keeps_to_sites


def test_each_job_of_a_batch_has_its_own(fleet):
    jobs = ["Open https://a.example", "Type", {"task": "Roam", "sites": ["*"]}]

    batch = fleet.client.submit_batch(jobs, instructions="See https://b.example", **SECRETS)

    assert [(job.sites, job.keeps_to_sites) for job in fleet.client.jobs(batch=batch)] == [
        (["https://a.example", "https://b.example"], True),
        (["https://b.example"], True),
        (["*"], False),
    ]


@pytest.mark.parametrize(
    "site", ["https://a.example/path", "{{site}}", "ftp://a", "a b", "a:99999"]
)
def test_a_site_that_is_none_is_refused(fleet, site):
    with pytest.raises(ApiError, match=r"sites\.0: must be an origin such as"):
        fleet.client.submit("a", sites=[site])


def test_the_command_line_names_them(fleet):
    printed = fleet.shell("deskq submit a --site a.example --site '*.b.example'")

    assert "a.example, *.b.example" in printed
