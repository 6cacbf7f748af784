"""A take in the formats of other programs."""
