"""SongEditor (Yang et al., 2025): a language model over tokens of sound, which writes and edits songs."""
