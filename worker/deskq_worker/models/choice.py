"""Chooses a preset, fills in from it what the user left open, and says why."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from deskq_schemas.errors import DeskqError
from deskq_worker.models.presets import PRESETS, Preset, preset_for
from deskq_worker.settings import WorkerSettings

_ANTHROPIC_DIALECTS = ("messages", "anthropic-computer")
_DIALECT_OWNERS = {**dict.fromkeys(_ANTHROPIC_DIALECTS, "anthropic"), "gemini-computer": "gemini"}
_SHOWN = (
    "dialect",
    "coordinates",
    "context_window",
    "answer_reserve",
    "most_images",
    "image_width",
    "image_pixels",
    "actions_per_turn",
)
_MATCH_THE_SERVER = (
    "This server cuts a long request without a word, so its smallest window is assumed. Start it "
    "with OLLAMA_CONTEXT_LENGTH=32768, and set DESKQ_CONTEXT_WINDOW to the same."
)


@dataclass(frozen=True)
class Choice:
    settings: WorkerSettings
    """Its `model_fields_set` still names only what the user gave."""
    explanation: str


def choose(given: WorkerSettings) -> Choice:
    """Raises `DeskqError` if the provider's address or key is missing, or is another's."""
    if given.dialect == "offline":
        return Choice(given, "The offline dialect uses no model.")
    if not (given.provider or given.model):
        return Choice(given, "No model is configured.")
    if given.provider and given.provider not in PRESETS:
        raise DeskqError(f"DESKQ_PROVIDER must be one of: {', '.join(PRESETS)}.")
    provider, why = (given.provider, "DESKQ_PROVIDER names it") if given.provider else _infer(given)
    if provider is None:
        return Choice(given, f"{_summary(given)} No preset is used, as {why}.")
    preset = preset_for(provider, given.model)
    open_ones = preset.settings.keys() - given.model_fields_set
    if "provider" not in given.model_fields_set and _stays_on_chat(given, preset):
        open_ones -= {"dialect"}
    settings = _filled(given, provider=provider, **{n: preset.settings[n] for n in open_ones})
    if not settings.model:
        raise DeskqError(f"The {provider} preset needs DESKQ_MODEL, the name of a served model.")
    settings = _filled(settings, **_connection(settings, provider))
    explanation = f"{_summary(settings)} The preset is {provider}, as {why}."
    if "cuts_silently" in preset.quirks and "context_window" in open_ones:
        explanation += f" {_MATCH_THE_SERVER}"
    return Choice(settings, explanation)


def _infer(given: WorkerSettings) -> tuple[str | None, str]:
    """Only where there is no doubt. At an address of the user's own, a name says nothing."""
    if address := _address(given):
        owner = _owner(address)
        if owner is None or (owner == "anthropic") != (_sdk(given) == "anthropic"):
            return None, "none is named or known for this address"
        return owner, "the address is that provider's"
    if owner := _DIALECT_OWNERS.get(given.dialect):
        return owner, "the dialect is that provider's and no address is set"
    named = next((name for name in PRESETS if _is_own_model(PRESETS[name], given)), None)
    return (named, "the model is that provider's") if named else ("openai", "no address is set")


def _stays_on_chat(given: WorkerSettings, preset: Preset) -> bool:
    """Settings that name no provider may work on chat, and an extra body is written for it."""
    may_work = preset.settings["dialect"] == "responses"
    return may_work and (bool(given.extra_body) or not _is_own_model(preset, given))


def _connection(settings: WorkerSettings, provider: str) -> dict[str, str | None]:
    """The address and the key for the dialect's SDK. A key goes only where it was meant to."""
    preset, sdk, given_address = PRESETS[provider], _sdk(settings), _address(settings)
    own_key = preset.key and getattr(settings, preset.key)
    if given_address:
        owner, paired_key = _owner(given_address), getattr(settings, f"{sdk}_api_key")
        if preset.key and owner not in (None, provider):
            raise DeskqError(
                f"DESKQ_PROVIDER is {provider}, but {sdk.upper()}_BASE_URL is an address of "
                f"{owner}. Unset one of them."
            )
        return {f"{sdk}_api_key": (own_key or paired_key) if owner else (paired_key or own_key)}
    address = preset.address
    if provider == "azure" and settings.azure_openai_endpoint:
        address = f"{settings.azure_openai_endpoint.partition('/openai/')[0].rstrip('/')}/openai/v1"
    if address is None:
        setting = "AZURE_OPENAI_ENDPOINT" if provider == "azure" else f"{sdk.upper()}_BASE_URL"
        raise DeskqError(f"The {provider} preset needs {setting}, the address of your server.")
    if preset.key and not own_key:
        raise DeskqError(f"The {provider} preset needs a key in {preset.key.upper()}.")
    if sdk == "anthropic":
        address = address.removesuffix("/v1")  # that SDK's paths start with it
    return {f"{sdk}_base_url": address, f"{sdk}_api_key": own_key}


def _summary(settings: WorkerSettings) -> str:
    values = [
        f"{name} {getattr(settings, name)}{' (given)' * (name in settings.model_fields_set)}"
        for name in _SHOWN
        if getattr(settings, name)
    ]
    return f"Using {settings.model} at {_host(_address(settings) or '')}: {', '.join(values)}."


def _filled(settings: WorkerSettings, **values: Any) -> WorkerSettings:
    return WorkerSettings.model_construct(set(settings.model_fields_set), **dict(settings) | values)


def _sdk(settings: WorkerSettings) -> str:
    return "anthropic" if settings.dialect in _ANTHROPIC_DIALECTS else "openai"


def _address(settings: WorkerSettings) -> str | None:
    address: str | None = getattr(settings, f"{_sdk(settings)}_base_url")
    return address


def _host(address: str) -> str:
    """With its port, and without a password."""
    return urlsplit(address).netloc.rpartition("@")[2].lower().removesuffix(":443")


def _owner(address: str) -> str | None:
    patterns = {name: preset.hosts for name, preset in PRESETS.items() if preset.hosts}
    return next((name for name in patterns if re.fullmatch(patterns[name], _host(address))), None)


def _is_own_model(preset: Preset, settings: WorkerSettings) -> bool:
    return bool(preset.models and re.match(preset.models, settings.model or ""))
