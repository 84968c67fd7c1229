"""A request in terms that belong to no dialect, and the rules that hold in all of them."""

import base64
import io
import json
import time
from dataclasses import dataclass, field
from functools import cached_property

from PIL import Image

_NOT_STRICT = {"prefixItems", "uniqueItems", "oneOf", "allOf", "not", "propertyNames"}
_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}


class Broken(Exception):
    pass


def require(condition, rule):
    if not condition:
        raise Broken(rule)


def _parts(schema):
    yield schema
    named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for inner in [*named, *schema.get("anyOf", ()), schema.get("items")]:
        if isinstance(inner, dict):
            yield from _parts(inner)


def _check_strict(name, part):
    require({"type", "anyOf", "$ref"} & set(part), f"{name} has a schema without a type")
    require(not _NOT_STRICT & set(part), f"{name} uses {_NOT_STRICT & set(part)}")
    require("$ref" not in part or len(part) == 1, f"{name} has a $ref with other keywords")
    require(part.get("format", "date") in _FORMATS, f"{name} has an unknown format")
    require("(?!" not in part.get("pattern", ""), f"{name} has a pattern that looks ahead")
    if part.get("type") == "object":
        require(part.get("additionalProperties") is False, f"{name} allows further properties")
        require(set(part["required"]) == set(part["properties"]), f"{name} has optional ones")


@dataclass
class Seen:
    body: dict
    system: str = ""
    texts: list[str] = field(default_factory=list)
    """What the user said, the task first."""
    notes: list[str] = field(default_factory=list)
    calls: list[tuple[str, dict]] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    image_urls: list[str] = field(default_factory=list)
    tools: dict[str, dict] = field(default_factory=dict)
    reasoning: list[str] = field(default_factory=list)
    may_call: bool = True
    call_ids: set = field(default_factory=set)
    received_at: float = field(default_factory=time.monotonic)
    replied_at: float | None = None

    @cached_property
    def images(self):
        return [Image.open(io.BytesIO(data)) for data in self._image_data]

    @cached_property
    def _image_data(self):
        inline = [url for url in self.image_urls if url.startswith("data:")]
        return [base64.b64decode(url.partition(";base64,")[2], validate=True) for url in inline]

    @property
    def screen(self):
        return self.images[-1].convert("RGB")

    @property
    def words(self):
        return "\n".join([self.system, *self.texts, *self.notes, *self.results])

    @property
    def tokens(self):
        """By another formula than the worker's, as a real tokenizer would be."""
        text = self.words + json.dumps([self.calls, self.tools])
        pixels = sum(image.width * image.height for image in self.images)
        return len(text) * 2 // 7 + 4 * len(self.texts + self.results) + pixels // 768

    def add_call(self, call_id, tool, arguments):
        require(call_id and call_id not in self.call_ids, "a call's id is empty or repeated")
        self.call_ids.add(call_id)
        try:
            self.calls.append((tool, json.loads(arguments)))
        except ValueError:
            raise Broken("the history holds a call with broken arguments") from None

    def add_tool(self, name, schema, strict):
        self.tools[name] = schema
        for part in _parts(schema):
            require(part.get("type") != "array" or "items" in part, f"{name}: an array lacks items")
            if strict:
                _check_strict(name, part)

    def check_images(self, most):
        sizes = [len(data) for data in self._image_data]
        require(len(self.image_urls) <= most, f"more than {most} images")
        require(all(size <= 10 * 2**20 for size in sizes), "an image over 10 MiB")
        require(sum(sizes) <= 20 * 2**20, "images over 20 MiB in all")
        inline = [url for url in self.image_urls if not url.startswith("https://")]
        for url, image in zip(inline, self.images, strict=True):
            require(url.startswith(f"data:{image.get_format_mimetype()};"), "a wrong media type")
