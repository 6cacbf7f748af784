"""Chords and a piano part for a melody."""
