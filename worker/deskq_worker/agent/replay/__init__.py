"""Recipes: what rows had in common, how it is learned, and how a row follows it."""
