"""Keeps a job's secrets from other sites and apps, from pictures and from the clipboard."""
