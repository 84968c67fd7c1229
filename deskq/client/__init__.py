"""The Python client. `asynchronous` holds the logic, and `blocking` runs it for plain code."""
