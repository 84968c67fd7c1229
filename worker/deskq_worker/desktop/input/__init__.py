"""From a gesture to the mouse and the keyboard."""
