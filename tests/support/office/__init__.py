"""Real applications for whole tasks, and scripted models that work them from screenshots."""
