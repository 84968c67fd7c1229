"""A scripted model server that refuses any request which breaks a provider's rules."""
