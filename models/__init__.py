"""Everything that computes. Nothing here knows about requests, jobs or sockets."""
