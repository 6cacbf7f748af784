"""Training SongEditor: preparing songs, then its two stages."""
