"""The logic of the Windows and macOS parts, against stand-ins for their system calls."""

import ctypes
from unittest.mock import Mock, call

import pytest

from deskq_worker.desktop.protocol import Impossible, PartlyPerformed
from deskq_worker.desktop.seeing.screen import locate
from deskq_worker.desktop.systems.keys import shortcut
from deskq_worker.desktop.systems.macos import MacOS
from deskq_worker.desktop.systems.windows import KeyInput, Windows

pytestmark = pytest.mark.quick


@pytest.fixture
def gui():
    gui = Mock(**{"position.return_value": (3, 4)})
    gui.platformModule.keyboardMapping = {"command": 55, "ctrl": 59, "a": 0, "insert": None}
    return gui


def test_windows_scrolls_120_a_notch_and_really_sideways(gui):
    user32 = Mock()

    Windows(gui, user32).scroll(right=1, down=2)

    assert user32.mock_calls == [
        call.mouse_event(0x800, 0, 0, -240, 0),
        call.mouse_event(0x1000, 0, 0, 120, 0),
    ]


def test_windows_types_utf16_packets_and_enter_as_a_key(gui):
    sent = []

    def send_input(count, events, size):
        sent.extend((each.key.virtual_key, each.key.scan, each.key.flags) for each in events)
        return count

    Windows(gui, Mock(SendInput=send_input)).type("ñ😀\n", Mock())

    units = [(0, unit, flags) for unit in (0xF1, 0xD83D, 0xDE00) for flags in (4, 6)]
    assert sent == [*units, (13, 0, 0), (13, 0, 2)]
    assert ctypes.sizeof(KeyInput) == 40  # SendInput refuses any other size on 64 bits


def test_windows_reports_blocked_input(gui):
    with pytest.raises(PartlyPerformed, match="blocked"):
        Windows(gui, Mock(**{"SendInput.return_value": 0})).type("a", Mock())


@pytest.mark.parametrize("name", ["cmd", "win", "META"])
def test_on_macos_these_mean_command(gui, name):
    mac = MacOS(gui, Mock())

    with mac.holding(shortcut(["a", name], mac.command_key)):
        pass

    down, up = call.keyDown, call.keyUp
    assert gui.mock_calls == [down("command"), down("a"), up("a"), up("command")]


def test_a_key_that_pyautogui_would_ignore_is_a_failure(gui):
    with pytest.raises(Impossible), MacOS(gui, Mock()).holding(["ctrl", "insert"]):
        pass

    assert gui.mock_calls == []


def test_macos_counts_the_clicks_of_a_double_click(gui):
    quartz = Mock()

    MacOS(gui, quartz).click("left", 2)

    counts = [each.args[2] for each in quartz.CGEventSetIntegerValueField.call_args_list]
    assert counts == [1, 1, 2, 2]


def test_macos_drags_with_drag_events_and_scrolls_in_lines(gui):
    quartz = Mock()
    mac = MacOS(gui, quartz)

    with mac.dragging():
        mac.move((5, 6))
    mac.scroll(right=1, down=2)

    kind = quartz.kCGEventLeftMouseDragged
    quartz.CGEventCreateMouseEvent.assert_called_once_with(None, kind, (5, 6), 0)
    assert gui.mock_calls[-2:] == [call.scroll(-6), call.hscroll(-3)]


def test_macos_types_any_text(gui):
    quartz = Mock()

    MacOS(gui, quartz).type("é😀", Mock())

    typed = [each.args[1:] for each in quartz.CGEventKeyboardSetUnicodeString.call_args_list]
    assert typed == [(1, "é"), (1, "é"), (2, "😀"), (2, "😀")]


def test_points_map_to_the_monitors_own_units_wherever_it_lies():
    assert locate((0.5, 1), left=-1440, top=100, width=1440, height=900) == (-720, 999)
