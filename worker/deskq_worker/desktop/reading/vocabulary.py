"""The numbers by which AT-SPI names roles, states and relations."""

from enum import IntEnum, IntFlag


class Kind(IntEnum):
    """AT-SPI's roles, which are finer than ours."""

    ALERT = 2
    CANVAS = 6
    CHECK_BOX = 7
    CHECK_MENU_ITEM = 8
    COLUMN_HEADER = 10
    COMBO_BOX = 11
    DATE_EDITOR = 12
    DIALOG = 16
    DRAWING_AREA = 18
    FILE_CHOOSER = 19
    FRAME = 23
    INTERNAL_FRAME = 28
    LABEL = 29
    LIST_ITEM = 32
    MENU = 33
    MENU_BAR = 34
    MENU_ITEM = 35
    PAGE_TAB = 37
    PASSWORD_TEXT = 40
    PUSH_BUTTON = 43
    RADIO_BUTTON = 44
    RADIO_MENU_ITEM = 45
    ROOT_PANE = 46
    ROW_HEADER = 47
    SCROLL_BAR = 48
    SPIN_BUTTON = 52
    STATUS_BAR = 54
    TABLE = 55
    TABLE_CELL = 56
    TERMINAL = 60
    TEXT = 61
    TOGGLE_BUTTON = 62
    TOOL_BAR = 63
    TREE_TABLE = 66
    WINDOW = 69
    PARAGRAPH = 73
    ENTRY = 79
    LINK = 88
    TABLE_ROW = 90
    DOCUMENT_SPREADSHEET = 92
    DOCUMENT_WEB = 95
    LIST_BOX = 98
    NOTIFICATION = 101
    INFO_BAR = 102
    STATIC = 116


class Flag(IntFlag):
    """AT-SPI's states."""

    ACTIVE = 1 << 1
    BUSY = 1 << 3
    CHECKED = 1 << 4
    DEFUNCT = 1 << 6
    EDITABLE = 1 << 7
    ENABLED = 1 << 8
    EXPANDABLE = 1 << 9
    EXPANDED = 1 << 10
    FOCUSABLE = 1 << 11
    FOCUSED = 1 << 12
    MULTI_LINE = 1 << 17
    PRESSED = 1 << 20
    SELECTABLE = 1 << 22
    SELECTED = 1 << 23
    SENSITIVE = 1 << 24
    SHOWING = 1 << 25
    MANAGES_DESCENDANTS = 1 << 31
    REQUIRED = 1 << 33
    INVALID_ENTRY = 1 << 36
    IS_DEFAULT = 1 << 39
    HAS_POPUP = 1 << 42


LABELLED_BY, MEMBER_OF = 2, 5
EMBEDDED = "\ufffc"
"""Stands in a text for each child that has a place in it."""

MESSAGES = Kind.ALERT, Kind.NOTIFICATION, Kind.STATUS_BAR, Kind.INFO_BAR
OPTIONS = Kind.MENU_ITEM, Kind.LIST_ITEM
SETTABLE = (
    *(Kind.ENTRY, Kind.TEXT, Kind.PASSWORD_TEXT, Kind.SPIN_BUTTON, Kind.COMBO_BOX),
    *(Kind.DATE_EDITOR, Kind.CHECK_BOX, Kind.RADIO_BUTTON, Kind.TOGGLE_BUTTON),
)
CONTROLS = *SETTABLE, Kind.CANVAS, Kind.DRAWING_AREA, Kind.TERMINAL
BROWSERS = "Chromium", "Gecko"
"""The toolkits that can search their own trees."""
