"""Everything that talks: requests, jobs, the take library, transports and the command line."""

__version__ = "0.1.0"
