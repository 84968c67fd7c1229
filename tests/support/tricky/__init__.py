"""Fields that do not keep what is typed, and a model that never notices."""
