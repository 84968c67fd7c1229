"""A Qt 5 text editor."""

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QApplication, QPlainTextEdit, QShortcut
from report import note_press, report

BUTTONS = {Qt.LeftButton: "left", Qt.MiddleButton: "middle", Qt.RightButton: "right"}
MODIFIERS = {"shift": Qt.ShiftModifier, "ctrl": Qt.ControlModifier, "alt": Qt.AltModifier}


class Editor(QPlainTextEdit):
    def mousePressEvent(self, event, count=1):
        held = {name: event.modifiers() & flag for name, flag in MODIFIERS.items()}
        note_press(BUTTONS[event.button()], count, **held)

    def mouseDoubleClickEvent(self, event):
        self.mousePressEvent(event, 2)

    def mouseReleaseEvent(self, event):
        """The middle button would paste."""

    def hand_over(self):
        report(self.toPlainText())
        self.clear()


application = QApplication([])
editor = Editor(windowTitle="target", contextMenuPolicy=Qt.NoContextMenu)
QShortcut(Qt.Key_F8, editor, editor.hand_over)
editor.showMaximized()
report()
application.exec()
