"""LibreOffice, which starts without a dialog, keeps what is typed and saves without asking."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

PROGRAM = re.compile(r"(soffice|libreoffice[\d.]*|localc|lowriter)(\.exe)?")

_OFF = {
    "Office.Common/Misc": "ShowTipOfTheDay FirstRun CrashReport",
    "Office.Common/Save/Document": "WarnAlienFormat CreateBackup",
    "Office.Common/AutoCorrect": (
        "UseReplacementTable TwoCapitalsAtStart CapitalAtStartSentence ChangeUnderlineWeight "
        "SetInetAttribute ChangeOrdinalNumber AddNonBreakingSpace ChangeDash RemoveDoubleSpaces "
        "ReplaceSingleQuote ReplaceDoubleQuote CorrectAccidentalCapsLock TransliterateRTL "
        "ChangeAngleQuotes"
    ),
    "Office.Calc/Input": "AutoInput",
    "Office.Writer/AutoFunction/Format/ByInput": "Enable",
    "Office.Writer/AutoFunction/Completion": "Enable CollectWords",
    "Office.Linguistic/SpellChecking": "IsSpellAuto",
    "Office.Linguistic/GrammarChecking": "IsAutoCheck",
    "Office.Recovery/RecoveryInfo": "Enabled",
    "Office.Recovery/AutoSave": "Enabled",
    "Office.UI.Infobar/Enabled": "GetInvolved Donate WhatsNew HyphenationMissing",
    "Office.Java/VirtualMachine": "Enable",
}
_MAXIMIZED = "0,0,800,600;4;0,0,0,0;"
_FACTORY = "Setup/Office/Factories/org.openoffice.Setup:Factory['com.sun.star.{}']"
_SETTINGS = [
    *((path, name, "false") for path, names in _OFF.items() for name in names.split()),
    ("Setup/Office", "ooSetupInstCompleted", "true"),
    ("Setup/Product", "ooSetupLastVersion", "999.0"),  # or it announces what is new
    *(
        (_FACTORY.format(kind), "ooSetupFactoryWindowAttributes", _MAXIMIZED)
        for kind in ("sheet.SpreadsheetDocument", "text.TextDocument")
    ),
]


def find() -> Path | None:
    """Only on Linux does its installer put it on the path."""
    places = (
        "soffice",
        "/Applications/LibreOffice.app/Contents/MacOS/soffice",
        os.path.expandvars(r"%ProgramFiles%\LibreOffice\program\soffice.exe"),
    )
    return next((Path(found) for found in map(shutil.which, places) if found), None)


def has(program: Path, part: str) -> bool:
    """Linux distributions package `calc` and `writer` apart."""
    registry = program.resolve().parent.parent / "share" / "registry"
    return sys.platform != "linux" or not registry.is_dir() or (registry / f"{part}.xcd").exists()


def is_readable() -> bool:
    """Only its GTK front end tells what its cells hold. True if it is not installed at all."""
    program = find()
    return not program or any(program.resolve().parent.glob("libvclplug_gtk3*"))


def options(command: Sequence[str], folder: Path) -> list[str]:
    if any(word.startswith("-env:UserInstallation") for word in command):
        return []
    return [f"-env:UserInstallation={(folder / 'libreoffice').as_uri()}", "--nologo", "--norestore"]


def without_window(command: Sequence[str]) -> list[str]:
    return [*(word for word in command if word not in ("--calc", "--writer")), "--nodefault"]


def seed(folder: Path) -> None:
    profile = folder / "libreoffice"
    if not profile.exists():
        (profile / "user" / "extensions").mkdir(parents=True)
        (profile / "user" / "registrymodifications.xcu").write_text(_registry())
        # A profile that lacks this makes it start twice.
        (profile / "user" / "extensions" / "buildid").write_text(_build_id())


def _build_id() -> str:
    if program := find():
        with suppress(OSError):
            facts = program.resolve().with_name("versionrc").read_text()
            return "".join(re.findall(r"^buildid=(.*)", facts, re.MULTILINE))
    return ""


def _registry() -> str:
    items = "".join(
        f'<item oor:path="/org.openoffice.{path}">'
        f'<prop oor:name="{name}" oor:op="fuse"><value>{value}</value></prop></item>\n'
        for path, name, value in _SETTINGS
    )
    return f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">\n{items}</oor:items>\n'
