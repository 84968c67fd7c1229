"""The loop: a policy proposes a turn, and the executor takes it. No queue, no provider."""
