"""The shapes that every part of deskq agrees on. No I/O."""
