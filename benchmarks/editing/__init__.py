"""Editing real recordings. `python -m benchmarks.editing --help` lists the parts."""
