"""Which of the user's settings reach the worker of `benchmarks.miniwob_pages --model`."""

import json
import os
from unittest.mock import patch

import pytest

from benchmarks.miniwob_model import users_model_settings

pytestmark = pytest.mark.quick


def test_the_model_is_the_users_but_the_queue_and_the_desktop_are_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text('DESKQ_PRICES={"mine": {"input": 3, "output": 15}}')
    of_the_model = {"DESKQ_MODEL": "mine", "OPENAI_API_KEY": "key", "OPENAI_ORG_ID": "org"}
    others = {"DESKQ_REDIS_URL": "redis://127.0.0.1:1", "DESKQ_RESET_COMMAND": "true"}

    with patch.dict(os.environ, of_the_model | others, clear=True):
        settings = users_model_settings()

    assert json.loads(settings.pop("DESKQ_PRICES")) == {"mine": {"input": 3, "output": 15}}
    assert {name: value for name, value in settings.items() if value} == of_the_model
    assert settings["OPENAI_BASE_URL"] is None  # or the scripted model's address would stay
