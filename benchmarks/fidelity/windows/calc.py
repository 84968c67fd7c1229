"""Watches a running Calc over UNO. Selecting the whole sheet asks it to report."""

import queue
import sys
import time

import uno
import unohelper
from com.sun.star.awt import XMouseClickHandler
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.ui import XContextMenuInterceptor
from com.sun.star.ui.ContextMenuInterceptorAction import CANCELLED
from com.sun.star.view import XSelectionChangeListener
from report import note_press, report

BUTTONS = {1: "left", 2: "right", 4: "middle"}
TEXT_FORMAT = 100  # or Calc would rightly store 007 as 7, and work out =1+1
ALL_CONTENTS = 0b10111


class Watcher(
    unohelper.Base, XMouseClickHandler, XContextMenuInterceptor, XSelectionChangeListener
):
    def mousePressed(self, event):
        held = {"shift": event.Modifiers & 1, "ctrl": event.Modifiers & 2}
        note_press(BUTTONS[event.Buttons], event.ClickCount, alt=event.Modifiers & 4, **held)
        return True

    def mouseReleased(self, _):
        return True

    def notifyContextMenuExecute(self, _):
        return CANCELLED

    def selectionChanged(self, _):
        selections.put(None)

    def disposing(self, _):
        pass


def open_view(pipe):
    """And what sends it commands."""
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    while True:
        time.sleep(0.2)
        try:
            office = resolver.resolve(f"uno:pipe,name={pipe};urp;StarOffice.ServiceManager")
        except NoConnectException:
            continue
        document = office.createInstance("com.sun.star.frame.Desktop").CurrentComponent
        if view := getattr(document, "CurrentController", None):
            return view, office.createInstance("com.sun.star.frame.DispatchHelper")


def stored_text():
    used = sheet.createCursor()
    used.gotoEndOfUsedArea(True)
    return "\n".join("\t".join(map(str, row)) for row in used.DataArray)


def start_afresh():
    sheet.clearContents(ALL_CONTENTS)
    # Not `view.select`, which leaves the cell marked, so that a Tab would never leave it.
    target = PropertyValue(Name="ToPoint", Value="$A$1")
    dispatcher.executeDispatch(view.Frame, ".uno:GoToCell", "", 0, (target,))
    view.FirstVisibleColumn = view.FirstVisibleRow = 0


selections, watcher, (view, dispatcher) = queue.SimpleQueue(), Watcher(), open_view(sys.argv[1])
sheet = view.ActiveSheet
sheet.NumberFormat = TEXT_FORMAT
view.addMouseClickHandler(watcher)
view.registerContextMenuInterceptor(watcher)
view.addSelectionChangeListener(watcher)
report()
while True:
    selections.get()
    if getattr(view.Selection, "RangeAddress", None) == sheet.RangeAddress:
        text = stored_text()
        start_afresh()
        report(text)
