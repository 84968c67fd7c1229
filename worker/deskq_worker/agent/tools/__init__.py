"""The tools that a job offers, and how a call becomes an action."""
