"""Sizes that `patterns` and its compiled loop must agree on. Reading them imports no numba."""

N_TAPS = 9  # the length of MiniRocket's kernels
N_LANES = 16  # samples that are convolved at once: single floats in a vector of 512 bits
N_BIASES = 3  # of a kernel, one in each third of its responses
