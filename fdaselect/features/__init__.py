"""From curves to columns, and to groups of them."""
