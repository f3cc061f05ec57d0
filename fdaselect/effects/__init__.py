"""What drives the outcome and by how much, in the user's units."""
