"""The one way to the hands, whoever proposed the action."""
