"""Stage 3: which columns are the id, the time and the parameters, and the order of the rows."""
