"""Puts Preact beside the dashboard's files when deskq is built, so that no install needs Node."""

import base64
import hashlib
import io
import os
import tarfile
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FOLDER = "api/deskq_api/dashboard/preact"
MEMBERS = {"package/dist/preact.mjs": "preact.js", "package/LICENSE": "LICENSE"}


class PreactHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        folder, wanted = Path(self.root, FOLDER), self.config["preact"]
        stamp = folder / "VERSION"
        if not (stamp.exists() and stamp.read_text() == wanted):  # a source archive has it already
            folder.mkdir(exist_ok=True)
            with tarfile.open(fileobj=io.BytesIO(self._package(wanted))) as package:
                for member, name in MEMBERS.items():
                    content = package.extractfile(member)
                    assert content
                    (folder / name).write_bytes(content.read())
            stamp.write_text(wanted)
        build_data["artifacts"].append(f"/{FOLDER}")

    def _package(self, version: str) -> bytes:
        registry = os.environ.get("NPM_CONFIG_REGISTRY", "https://registry.npmjs.org")
        url = f"{registry.rstrip('/')}/preact/-/preact-{version}.tgz"
        try:
            with urlopen(url, timeout=60) as reply:
                package: bytes = reply.read()
        except OSError as error:
            advice = "To use a mirror, set NPM_CONFIG_REGISTRY."
            raise RuntimeError(f"Cannot fetch Preact from {url}: {error}. {advice}") from None
        if base64.b64encode(hashlib.sha512(package).digest()).decode() != self.config["sha512"]:
            raise RuntimeError(f"{url} does not have the checksum that pyproject.toml gives.")
        return package
