"""A GTK 3 text view."""

import gi
from report import note_press, report

gi.require_versions({"Gdk": "3.0", "Gtk": "3.0"})
from gi.repository import Gdk, Gtk  # noqa: E402

COUNTS = {Gdk.EventType.DOUBLE_BUTTON_PRESS: 2, Gdk.EventType.TRIPLE_BUTTON_PRESS: 3}


def on_press(_, event):
    held = {"shift": event.state & 1, "ctrl": event.state & 4, "alt": event.state & 8}
    note_press(("left", "middle", "right")[event.button - 1], COUNTS.get(event.type, 1), **held)
    return True


def on_key(_, event):
    if event.keyval == Gdk.KEY_F8:
        report(editor.get_buffer().props.text)
        editor.get_buffer().set_text("")


editor = Gtk.TextView(wrap_mode=Gtk.WrapMode.CHAR)
editor.connect("button-press-event", on_press)
editor.connect("key-press-event", on_key)
window = Gtk.Window(title="target", child=Gtk.ScrolledWindow(child=editor))
window.maximize()
window.show_all()
report()
Gtk.main()
