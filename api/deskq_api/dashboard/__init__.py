"""The pages for people, as plain JavaScript modules."""
