"""The default engine, which works from the song's own material, our melody model and our singer."""
