"""Whole songs from lyrics."""
