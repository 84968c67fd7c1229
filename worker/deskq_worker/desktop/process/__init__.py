"""The process that holds the display's connection, and the worker's end of it."""
