"""Settings that make well-known programs fit for an agent: no prompts, and no text of their own."""
