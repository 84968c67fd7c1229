"""Being a member of the fleet: wake-ups, the heartbeat and claiming."""
