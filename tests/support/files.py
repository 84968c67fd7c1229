"""Reads a file of tasks, and saves a workbook in other formats with LibreOffice."""

import subprocess

from deskq_sheets.source import Source
from deskq_sheets.tasks import Choices, read_tasks


def read(path, template, encoding="utf-8", sheet=None, **choices):
    return read_tasks(Source(path, encoding, sheet), template, Choices(**choices))


def saved_as(suffix, path, *options):
    folder = path.parent / "saved"
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", *options, "--convert-to", suffix]
    subprocess.run([*command, "--outdir", folder, path], check=True, capture_output=True)
    return folder / path.with_suffix(f".{suffix}").name
