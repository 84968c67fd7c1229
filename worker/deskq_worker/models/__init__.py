"""One small adapter for each dialect, behind `agent.model.Model`."""
