"""The sections of a song: as they are named, as they are found, and as lyrics are laid on them."""
