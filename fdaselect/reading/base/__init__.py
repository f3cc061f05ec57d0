"""What every stage of the reader shares: options, limits, names, notes and `Recordings`."""
