"""What the page is shown. `Viewer` calls these in a process of their own, which needs no torch."""
