"""The page beside the DAW. `door`, `server`, `desk` and `feed` run in the daemon, and `views/` in a helper process."""
