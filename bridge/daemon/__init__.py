"""The process that listens: its transports, its queue and its worker. It never imports torch."""
