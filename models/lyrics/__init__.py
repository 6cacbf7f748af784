"""English words: how they sound, and writing them to a melody."""
