"""One file for each command. None imports a heavy library until it runs."""
