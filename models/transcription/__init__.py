"""Hearing beats, notes, words and phones in audio."""

WHISPER = "openai/whisper-base"
