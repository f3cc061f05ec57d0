"""What every part shares: errors, notes, type names and a little linear algebra."""
