"""Rebuilds the shipped weights and tables. Drafting never imports this package."""
