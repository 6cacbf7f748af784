"""Hearing beats, notes, words and phones in audio."""
