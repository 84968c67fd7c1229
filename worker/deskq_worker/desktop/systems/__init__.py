"""What differs between operating systems. pyautogui is the base, mended where it is wrong."""
