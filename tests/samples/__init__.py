"""A sample of every file that users keep, as each format was first written. A sample is never written again.

`python -m tests.samples` writes the folder of a new format. In `format-1/unmarked` are the files that once had no
version, in that form. The weights are random and the keys protect nothing.
"""

from pathlib import Path

SAMPLES = Path(__file__).parent
TOKEN, WORDS = "a sample", "Hold the door for me\nI'm on my way to you"
