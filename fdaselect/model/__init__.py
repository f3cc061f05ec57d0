"""The prediction model: a blend of ridges and forests, which are called its members.

`table` turns the samples into standardised columns. `linear`, `products`, `wide_ridges`, `forests`
and `trends` fit the members, `members` runs them in folds and on all rows, and `blending` weighs
them. `fitting` gives the `Predictor` that a result keeps, and `subset_scorer` uses the quick
members to compare sets of variables.

benchmarks/model_constants.py measures how much the constants that are not derived matter.
"""
