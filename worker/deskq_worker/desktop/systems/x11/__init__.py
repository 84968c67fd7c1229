"""X11: pyautogui for the mouse, and XTEST over the live keymap for the keyboard."""
