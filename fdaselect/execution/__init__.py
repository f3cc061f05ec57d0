"""Where tasks run, what is already done, how much memory is free, and stopping."""
