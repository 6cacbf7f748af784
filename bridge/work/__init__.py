"""Carrying out a request: reading what it names, calling the models, and saving and announcing takes."""
