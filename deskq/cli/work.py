"""From a command's options to what is submitted."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from deskq import ApiError, DeskqError
from deskq.cli.attachments import attached
from deskq.cli.options import BatchOptions, FileOptions, Inputs, JobOptions
from deskq.cli.output import warn
from deskq_schemas.encodings import UTF_8
from deskq_schemas.template import columns_in, render_address, require_secrets
from deskq_sheets.source import Source
from deskq_sheets.tasks import Choices, TaskFile, read_tasks


class Work:
    """One task, a file's rows, or those of another batch."""

    def __init__(
        self,
        task: str | None,
        file: FileOptions,
        batch: BatchOptions,
        job: JobOptions,
        inputs: Inputs,
    ) -> None:
        _require_one_form(task, file, batch)
        self.task, self._batch = task, batch
        self._fields = {name: value for name, value in vars(job).items() if value is not None}
        self._fields |= inputs.as_fields(has_file=file.file is not None)
        paths = inputs.attach or []
        self._by_row = [path for path in paths if task is None and columns_in([str(path)])]
        if self._by_row and batch.from_batch:
            raise DeskqError("--attach cannot name a column beside --from-batch.")
        try:
            self._shared = attached([path for path in paths if path not in self._by_row])
        except ValueError as error:
            raise DeskqError(f"--attach: {error}.") from None
        source = file.file and Source(file.file, inputs.encoding or UTF_8, file.sheet)
        self.file = self._read(source, file) if source else None

    def _read(self, source: Source, file: FileOptions) -> TaskFile:
        fields, optional = self._fields, self._batch.optional or []

        def check(row: dict[str, Any]) -> None:
            attached(self._by_row, row)
            for target in _texts_in(fields.get("launch")):
                render_address(target, row, optional)

        names = "expect", "launch", "files", "lookup", "lock"
        choices = Choices(
            optional,
            numbers=_parse_rows(file.rows) if file.rows else None,
            skipped=file.skip or (),
            kept=file.keep or (),
            stored_values=file.stored_values,
            key=fields.get("key"),
            group_by=file.group_by or (),
            other_templates=_texts_in([*map(fields.get, names), *map(str, self._by_row)]),
            check=check,
        )
        tasks = read_tasks(source, self._batch.template, choices)
        for warning in tasks.warnings:
            warn(warning)
        return tasks

    def fields(self, upload: Callable[[Path], str], max_cost: float | None) -> dict[str, Any]:
        """For the client's `submit`, or else its `submit_batch`."""
        fields = dict(self._fields)
        if self._shared:
            shared = {name: upload(path) for name, path in self._shared.items()}
            fields["files"] = fields.get("files", {}) | shared
        if self.task is not None:
            return fields | ({} if max_cost is None else {"max_cost": max_cost})
        fields |= vars(self._batch) | {"optional": self._batch.optional or ()}
        fields |= {"max_cost": max_cost, "max_cost_per_job": fields.get("max_cost")}
        if not (file := self.file):
            return fields
        if self._by_row:
            each_rows = (attached(self._by_row, row) for row in file.items)
            fields["row_files"] = [{n: upload(paths[n]) for n in paths} for paths in each_rows]
        fields |= {"template": file.template, "rows" if file.template else "jobs": file.items}
        return fields | {"row_numbers": file.numbers, "line_numbers": file.line_numbers}

    @property
    def noun(self) -> str:
        return self.file.noun if self.file else "row"

    @contextmanager
    def in_its_terms(self) -> Iterator[None]:
        try:
            yield
        except ApiError as refusal:
            raise DeskqError(re.sub(r"^(row|job)(?= \d)", self.noun, str(refusal))) from None

    def check_secrets(self) -> None:
        """As the API would. A job of a file may bring secrets of its own."""
        jobs: dict[str, dict[str, Any]] = {
            "": {"task": self.task, "template": self._batch.template}
        }
        if (file := self.file) and file.template is None:
            jobs = {f"line {n}: ": job for n, job in zip(file.numbers, file.items, strict=True)}
        for place, own in jobs.items():
            job = self._fields | own
            texts = {
                name: str(job.get(name)) for name in ("task", "template", "instructions", "lookup")
            }
            try:
                require_secrets(
                    job["secrets"] if isinstance(job.get("secrets"), dict) else (), **texts
                )
            except ValueError as error:
                raise DeskqError(f"{place}{error}") from None


def _require_one_form(task: str | None, file: FileOptions, batch: BatchOptions) -> None:
    if file.file and batch.from_batch:
        raise DeskqError("Give either a --file or --from-batch.")
    if (
        source := "--file" if file.file else batch.from_batch and "--from-batch"
    ) and task is not None:
        raise DeskqError(f"With {source}, give each row's task as --template.")
    if not source and task is None:
        raise DeskqError("Give a task, or a --file for a batch.")
    if batch.from_batch and not batch.template:
        raise DeskqError("--from-batch needs a --template.")
    if batch.each and not batch.from_batch:
        raise DeskqError("--each needs --from-batch.")
    for group in [*[file] * (not file.file), *[batch] * (not source)]:
        for name, value in vars(group).items():
            if value != getattr(type(group), name):
                raise DeskqError(
                    f"--{name.replace('_', '-')} is for a batch, and so needs a --file."
                )


def _texts_in(field: Any) -> list[str]:
    if isinstance(field, dict):
        field = [*field, *field.values()]
    if isinstance(field, list):
        return [text for each in field for text in _texts_in(each)]
    return [field] if isinstance(field, str) else []


def _parse_rows(ranges: str) -> set[int]:
    numbers: set[int] = set()
    for part in ranges.split(","):
        found = re.fullmatch(r"\s*(\d{1,7})\s*(?:-\s*(\d{1,7})\s*)?", part)
        if not (found and (span := range(int(found[1]), int(found[2] or found[1]) + 1))):
            raise DeskqError("--rows takes the sheet's own row numbers, such as 4-6 or 4,9,20-25.")
        numbers.update(span)
    return numbers
