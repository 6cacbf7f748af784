"""SongEditor in its own domain."""
