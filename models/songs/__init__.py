"""Takes: writing a whole song, giving it words, and keeping some of it while the rest is made anew."""
