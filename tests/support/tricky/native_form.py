"""The same form in GTK or in Qt. Run by the system's Python.

native_form.py gtk|qt FIELD URL
"""

import json
import sys
from urllib.request import ProxyHandler, build_opener

TOWNS = "", "Basel", "Bernau", "Bern", "Chur"
PLACES = (100, 110), (100, 230), (700, 230), (700, 320)
toolkit, kind, url = sys.argv[1:]


def save(ref, value):
    build_opener(ProxyHandler({})).open(url, json.dumps({"ref": ref, "v": value}).encode())
    return "The record is saved."


def in_gtk():
    import gi

    gi.require_version("Gtk", "3.0")
    from gi.repository import Gtk

    ref, button, notice = Gtk.Entry(), Gtk.Button(label="Save", can_default=True), Gtk.Label()
    if kind == "combo":
        field = Gtk.ComboBoxText()
        for town in TOWNS[1:]:
            field.append_text(town)
        value = field.get_active_text
    else:
        spin = Gtk.SpinButton(adjustment=Gtk.Adjustment(upper=999), digits=2)
        field = spin if kind == "spin" else Gtk.Entry(max_length=6)
        field.set_activates_default(True)
        field.set_text("")
        value = field.get_text
    button.connect("clicked", lambda _: notice.set_text(save(ref.get_text(), value())))
    window = Gtk.Window(title="Record", child=(layout := Gtk.Fixed()))
    for widget, place in zip((ref, field, button, notice), PLACES, strict=True):
        widget.set_size_request(320, 60)
        layout.put(widget, *place)
    button.grab_default()
    window.maximize()
    window.show_all()
    Gtk.main()


def in_qt():
    from PyQt5 import QtWidgets as qt

    application, window = qt.QApplication([]), qt.QDialog(windowTitle="Record")
    ref = qt.QLineEdit(window)
    if kind == "combo":
        field = qt.QComboBox(window)
        field.addItems(TOWNS)
        value = field.currentText
    else:
        field = qt.QLineEdit(window, inputMask="999-999")
        field.mousePressEvent = lambda _: field.setCursorPosition(0)
        value = field.text
    button, notice = qt.QPushButton("Save", window), qt.QLabel(window)
    button.clicked.connect(lambda: notice.setText(save(ref.text(), value())))
    for widget, place in zip((ref, field, button, notice), PLACES, strict=True):
        widget.setGeometry(*place, 320, 60)
    window.showMaximized()
    application.exec()


{"gtk": in_gtk, "qt": in_qt}[toolkit]()
