"""A real S3 server."""

import shutil
from contextlib import contextmanager

from obstore.store import S3Store

from tests.support.processes import (
    Process,
    clean_environment,
    free_port,
    is_listening,
    require,
    until,
)


@contextmanager
def bucket_in(folder):
    """Gives a fleet's settings for it, and a function that lists what the fleet has stored."""
    require(shutil.which("weed"), "seaweedfs")
    ports = {name: free_port() for name in ("master", "volume", "filer", "s3")}
    command = ["weed", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={folder}", "-s3"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=16", "-master.raftHashicorp"]
    command += ["-s3.port.iceberg=0", "-volume.minFreeSpace=0"]
    for name, port in ports.items():
        command += [f"-{name}.port={port}", f"-{name}.port.grpc={free_port()}"]
    # With the keys given, no client looks for credentials anywhere else.
    keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_REGION": "us-east-1"}
    server = Process(command, folder / "weed.log", clean_environment(**keys))
    where = {"AWS_ENDPOINT": f"http://127.0.0.1:{ports['s3']}", "AWS_ALLOW_HTTP": "true"}
    bucket = S3Store(
        "deskq",
        config={name.lower(): value for name, value in keys.items()},
        endpoint=where["AWS_ENDPOINT"],
        client_options={"allow_http": True},
    )
    try:
        until(lambda: is_listening(ports["s3"]), 90, lambda: server.log)
        bucket.put("other/not-ours", b"a")  # the server makes the bucket on its first write
        yield (
            keys | where | {"DESKQ_BLOB_URL": "s3://deskq/fleet"},
            lambda: bucket.list("fleet").collect(),
        )
    finally:
        server.kill()


@contextmanager
def broken_blobs(fleet):
    """A file stands in the place of the API's blob folder."""
    blobs = fleet.folder / "api-data" / "blobs"
    blobs.rename(blobs.with_name("aside"))
    blobs.touch()
    try:
        yield
    finally:
        blobs.unlink()
        blobs.with_name("aside").rename(blobs)
