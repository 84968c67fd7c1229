"""The connection to Redis, and what every domain uses of it."""
