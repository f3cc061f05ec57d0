"""`Curves`, and the checks of what scripts hand over in memory."""
