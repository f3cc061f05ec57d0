"""Stage 4: each flight's time zero, and the window."""
