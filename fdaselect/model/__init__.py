"""The model that judges sets of variables, and that a result keeps for new samples."""
