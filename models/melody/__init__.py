"""The transformer that writes a vocal melody over an accompaniment."""
