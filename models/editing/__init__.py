"""Re-rendering a region of a recording. `editor.py` is the entry point."""
