"""Stage 1: from files, folders and archives to tables of cells or to recordings."""
