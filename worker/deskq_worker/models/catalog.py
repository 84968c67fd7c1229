"""A model's limits: as the user sets them, as the endpoint lists them, or as the preset guesses."""

from collections.abc import Mapping
from typing import Any

from deskq_worker.agent.model import Fault, Limits
from deskq_worker.models.endpoint import Endpoint
from deskq_worker.models.presets import preset_for
from deskq_worker.settings import WorkerSettings

# Servers name and nest these as they like. The first name that is found anywhere wins.
_NAMES = {
    "context_window": (
        "tool_context_window",
        "n_ctx",
        "max_model_len",
        "context_length",
        "max_context_length",
        "max_input_tokens",
        "context_window",
    ),
    "answer_reserve": ("max_output_tokens_with_tools",),
    "images": ("max_images_per_request",),
}
_SETTING_NAMES = {"images": "most_images"}  # the other limits are named as their settings are


class Catalog:
    def __init__(self, endpoint: Endpoint, path: str, settings: WorkerSettings) -> None:
        self._endpoint = endpoint
        self._path = path
        self._settings = settings
        self._entries: dict[str, Any] | None = None

    async def refresh(self) -> list[str]:
        """The names of the models. Empty if the server keeps no list."""
        try:
            listing = await self._endpoint.get(self._path)
            self._entries = {entry["id"]: entry for entry in listing["data"]}
        except (LookupError, TypeError):
            self._entries = {}
        except Fault as fault:
            if fault.kind in ("unavailable", "rate_limited"):
                raise
            self._entries = {}  # a real request will tell whether the key is at fault
        return list(self._entries)

    async def limits(self, name: str) -> Limits:
        if self._entries is None:
            await self.refresh()
        facts = self._facts(name)
        for ability, need in (("vision", "see screenshots"), ("tools", "call tools")):
            if facts.get(ability) is False:
                message = f"The model {name} cannot {need}, says its endpoint. Choose another."
                raise Fault("rejected", message)
        given = self._settings.model_dump(exclude_unset=True)
        guessed = preset_for(self._settings.provider, name).settings
        found: dict[str, Any] = {}
        for limit, names in _NAMES.items():
            setting = _SETTING_NAMES.get(limit, limit)
            figures = (given.get(setting), *map(facts.get, names), guessed.get(setting))
            if known := [figure for figure in figures if type(figure) is int and figure]:
                found[limit] = known[0]
        return Limits(**found)

    def output_tokens(self, name: str) -> int | None:
        return self._facts(name).get("max_output_tokens_with_tools")

    def _facts(self, name: str) -> dict[str, Any]:
        return _flatten((self._entries or {}).get(name, {}))


def _flatten(entry: Mapping[str, Any]) -> dict[str, Any]:
    flat = dict(entry)
    for value in entry.values():
        if isinstance(value, dict):
            flat |= {name: inner for name, inner in _flatten(value).items() if inner is not None}
    return flat
