"""What each provider and each family of models needs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Quirk = Literal[
    "binds_thinking",  # thinking is refused once anything before it has changed
    "caches_by_mark",  # nothing is cached unless the request asks for it
    "cuts_silently",  # a request that is too long loses its start, with no error
    "mistral_format",  # no user message after a tool message, and call ids of nine characters
    "passes_cache_mark",  # a chat request may carry that mark
    "plain_reasoning",  # a message's `reasoning` is wanted back, which others refuse
    "seals_reasoning",  # reasoning can come back only if it was asked for in encrypted form
    "signs_calls",  # a reply's first call must come back with a thought signature
]


@dataclass(frozen=True)
class Preset:
    settings: Mapping[str, Any] = field(default_factory=dict)
    """By their names in `WorkerSettings`."""
    quirks: frozenset[Quirk] = frozenset()
    address: str | None = None
    key: str | None = None
    """The setting that holds this provider's own key."""
    hosts: str | None = None
    """A pattern for the hosts, with their ports, that can only be this provider's."""
    models: str | None = None
    """A pattern for the start of the names that this provider gives its own models."""


_EVERY_PRESET = {"dialect": "chat", "coordinates": "grid", "actions_per_turn": 1}
_LARGE = {
    "context_window": 128_000,
    "answer_reserve": 16_000,
    "most_images": 16,
    "actions_per_turn": 12,
}
# Points refer to the picture after the provider's own resizing, so it must need none.
_GPT = {**_LARGE, "coordinates": "pixels", "image_pixels": 1_500_000}
_CLAUDE = {
    **_LARGE,
    "context_window": 200_000,
    "most_images": 20,
    "coordinates": "pixels",
    "image_pixels": 1_150_000,
}
_GPT_NAMES = r"gpt-\d|o\d\b|computer-use"

PRESETS = {
    "openai": Preset(
        {**_GPT, "model": "gpt-6.2-sol", "dialect": "responses"},
        frozenset({"seals_reasoning"}),
        address="https://api.openai.com/v1",
        key="openai_api_key",
        hosts=r"(\w+\.)?api\.openai\.com",
        models=_GPT_NAMES,
    ),
    "azure": Preset(
        {**_GPT, "model": "gpt-6.2-sol", "dialect": "responses"},
        frozenset({"seals_reasoning"}),
        key="azure_openai_api_key",
        hosts=r".+\.openai\.azure\.com",
        models=_GPT_NAMES,
    ),
    "anthropic": Preset(
        {**_CLAUDE, "model": "claude-sonnet-5-6", "dialect": "messages"},
        address="https://api.anthropic.com/v1",
        key="anthropic_api_key",
        hosts=r"api\.anthropic\.com",
        models="claude-",
    ),
    "gemini": Preset(
        {**_LARGE, "model": "gemini-3.8-flash", "context_window": 1_000_000},
        frozenset({"signs_calls"}),
        address="https://generativelanguage.googleapis.com/v1beta/openai",
        key="gemini_api_key",
        hosts=r"generativelanguage\.googleapis\.com",
        models="gemini-",
    ),
    "mistral": Preset(
        {"model": "mistral-medium-latest", "context_window": 128_000, "answer_reserve": 4_096},
        frozenset({"mistral_format"}),
        address="https://api.mistral.ai/v1",
        key="mistral_api_key",
        hosts=r"api\.mistral\.ai",
        models=r"(mi|mini|magi|pix)s?tral-.*latest",  # other names are also those of open weights
    ),
    "openrouter": Preset(
        {"model": "anthropic/claude-sonnet-5.5"},
        frozenset({"passes_cache_mark"}),
        address="https://openrouter.ai/api/v1",
        key="openrouter_api_key",
        hosts=r"openrouter\.ai",
    ),
    # Its usual port is that of deskq's API, so there is no address to assume.
    "vllm": Preset(quirks=frozenset({"plain_reasoning"})),
    "ollama": Preset(
        {"context_window": 4_096, "answer_reserve": 512},
        frozenset({"cuts_silently", "plain_reasoning"}),
        address="http://127.0.0.1:11434/v1",
        hosts=r".+:11434",
    ),
    "llama.cpp": Preset(address="http://127.0.0.1:8080/v1"),
    "lmstudio": Preset(address="http://127.0.0.1:1234/v1"),
}

# What a model needs whoever serves it, by a pattern that is searched for in its name.
_FAMILIES = {
    "claude": Preset(_CLAUDE, frozenset({"binds_thinking", "caches_by_mark"})),
    r"\bgpt-\d": Preset(_GPT),
    "gemini": Preset(_LARGE),
    r"qwen-?2[._]5-?vl": Preset({"coordinates": "pixels", "image_pixels": 1_000_000}),
    "stral|pixtral": Preset(quirks=frozenset({"mistral_format"})),
}


def preset_for(provider: str | None, model: str | None) -> Preset:
    """The provider's preset, with what the model's name adds. Empty without a provider."""
    if provider is None:
        return Preset()
    preset = PRESETS[provider]
    name = (model or preset.settings.get("model", "")).lower()
    family = next((_FAMILIES[names] for names in _FAMILIES if re.search(names, name)), Preset())
    return replace(
        preset,
        settings={**_EVERY_PRESET, **family.settings, **preset.settings},
        quirks=preset.quirks | family.quirks,
    )
