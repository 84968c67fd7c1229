"""A job's text files are read strictly, in its `encoding`."""

import openpyxl
import pytest

from deskq_worker.desktop.hosting.documents import import_options
from deskq_worker.desktop.protocol import NotOpened
from tests.support.files import saved_as
from tests.support.model.script import done


def test_a_table_opens_in_the_stated_encoding_and_is_refused_in_any_other(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("Miasto;Kod\nŁódź;00420\n".encode("cp1250"))

    book = openpyxl.load_workbook(saved_as("xlsx", path, *import_options(path, "cp1250")))

    assert list(book.active.values)[1] == ("Łódź", "00420")
    with pytest.raises(NotOpened, match=r"a\.csv: line 2 is not utf-8"):
        import_options(path, "utf-8")


def test_a_check_reads_a_file_in_the_jobs_encoding(fleet, desk):
    files = {"a.txt": fleet.client.upload("Łódź".encode("cp1250"))}
    fields = {"files": files, "expect": [{"file": "a.txt", "contains": "Łódź"}], "max_steps": 1}

    assert desk.run(done(), encoding="windows-1250", **fields).job.verified
    assert "line 1 is not utf-8" in desk.run(done(), done(), **fields).job.error.message
