"""Every timing, behind one command."""
