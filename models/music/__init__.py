"""Notes, musical time, harmony and the MIDI files that carry them."""
