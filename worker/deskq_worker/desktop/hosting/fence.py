"""Has a browser itself refuse every page beyond a job's sites, so that no request is made.

Both browsers read this when they start, and apply it to frames, windows and redirects alike.
"""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from deskq_schemas.sites import Site
from deskq_worker.desktop.hosting.confinement import View
from deskq_worker.desktop.hosting.preferences import chromium, firefox
from deskq_worker.desktop.hosting.preferences.seeding import program_of
from deskq_worker.desktop.hosting.scratch import prefix_of
from deskq_worker.desktop.protocol import DesktopError

Sites = tuple[str, ...] | None
"""None for a job that browses freely."""

# A script from the address bar or the console could send anything that a page holds anywhere.
_NOT_ON_THE_WEB = "javascript://*", "view-source:*", "chrome://*", "devtools://*"
_OUTRANKING = re.compile(r'"(URLBlocklist|URLAllowlist|DeveloperToolsAvailability)"')
_CHROMIUMS_POLICIES = [
    f"{name}/policies/managed" for name in ("chromium*", "opt/chrome", "opt/edge", "brave")
]
_OWN_PROFILE = "--user-data-dir", "--profile-directory", "--guest"
_FIREFOX_OFF = (
    *("DisableDeveloperTools", "DisablePrivateBrowsing"),
    *("BlockAboutConfig", "BlockAboutProfiles", "BlockAboutAddons", "BlockAboutSupport"),
)


def fence_chromium(sites: Sites, desktop_folder: Path) -> None:
    """While it does not run. A profile's preferences stand in for the policies of those names."""
    is_fenced, folder = sites is not None, desktop_folder / chromium.FOLDER
    parsed = [Site.parse(site) for site in sites or ()]
    allowed = [*_filters(parsed), "chrome://print", "about:blank", prefix_of("job").as_uri()]
    above = (f".{site.host}" for site in parsed if site.is_of_subdomains)
    lists = {"url_blocklist": ["*", *_NOT_ON_THE_WEB, *above], "url_allowlist": allowed}
    fence = {
        "policy": lists,
        "devtools": {"availability": 2},  # never
        "net": {"network_prediction_options": 2},  # nothing is fetched or connected to in advance
        "omnibox": {"prevent_url_elisions": True},  # so that a refused origin can be read whole
        "newtab_page_location_override": "about:blank",  # its own would be refused
    }
    lifted = {name: type(setting)() for name, setting in fence.items()}
    _amend(folder / "Default" / "Preferences", fence if is_fenced else lifted)
    # Another profile would have no fence.
    others = dict.fromkeys(("browser_guest_enabled", "add_person_enabled"), not is_fenced)
    _amend(folder / "Local State", {"profile": others})


def _filters(sites: Sequence[Site]) -> Iterator[str]:
    for site in sites:
        is_number = re.fullmatch(r"[\d.]+|\[.*", site.host)
        exactly = "" if site.is_of_subdomains or is_number else "."
        for scheme, port in site.ways_in:
            yield f"{scheme}://{exactly}{site.host}{f':{port}' if port else ''}"


def _amend(path: Path, sections: dict[str, Any]) -> None:
    """In place, so that it stays its owner's."""
    if path.resolve() != path or not path.is_file():
        raise DesktopError("The browser's profile has been tampered with.")
    known = {}
    with suppress(ValueError, TypeError):
        known = dict(json.loads(path.read_bytes()))
    path.write_text(json.dumps(known | sections))


def view_for(
    command: Sequence[str], sites: Sequence[str], desktop_folder: Path, is_confined: bool
) -> View:
    """What a browser must be shown to be fenced in. `DesktopError` if it cannot be."""
    program = program_of(command)
    if chromium.PROGRAM.fullmatch(program):
        if any(word.startswith(_OWN_PROFILE) for word in command):
            raise _unfenced(program, "its command names a profile of its own")
        if any(map(_outranks, _policy_files(*_CHROMIUMS_POLICIES))):
            raise _unfenced(program, "this machine's own policies for it take precedence")
        return {}
    if not firefox.PROGRAM.fullmatch(program):
        raise _unfenced(program, "it is neither a Chromium nor Firefox")
    place = Path(shutil.which(program) or "/").resolve().with_name("distribution").resolve()
    if not (is_confined and place.is_dir()) or any(_policy_files("firefox*/policies")):
        raise _unfenced(program, "its policies cannot be replaced on this machine")
    (policies := desktop_folder / "policies.json").unlink(missing_ok=True)
    with policies.open("x") as file:
        json.dump({"policies": _firefox_policies(sites)}, file)
    return {place: "nothing", place / policies.name: policies}


def _firefox_policies(sites: Sequence[str]) -> dict[str, Any]:
    """Its patterns know no ports."""
    allowed = [
        f"{scheme}://{'*.' * site.is_of_subdomains}{site.host}/*"
        for site in map(Site.parse, sites)
        for scheme, _ in site.ways_in
    ]
    pages = {"Block": ["<all_urls>"], "Exceptions": [*allowed, f"{prefix_of('job').as_uri()}*"]}
    return dict.fromkeys(_FIREFOX_OFF, True) | {"WebsiteFilter": pages, "NetworkPrediction": False}


def _policy_files(*folders: str) -> Iterator[Path]:
    return (path for folder in folders for path in Path("/etc").glob(f"{folder}/*.json"))


def _outranks(policies: Path) -> bool:
    return bool(_OUTRANKING.search(policies.read_text(errors="replace")))


def _unfenced(program: str, reason: str) -> DesktopError:
    return DesktopError(
        f"{program} cannot be kept to the job's sites, since {reason}. "
        'Give the worker another browser in DESKQ_APPS, or give the job sites=["*"].'
    )
