"""Reads fields and texts through AT-SPI, the accessibility interface of Linux desktops."""
