"""Drivers, intervals, regions and sizes, all from one score test.

Read in this order: `terms` and `working_model` say what is fitted; `candidates`, `sign_flips` and
`score_test` test what could be added; `scanner` runs that test for all variables; `placing`,
`refining` and `stepwise` build the model; `findings` and `sizes` read it.

benchmarks/constants.py measures how much the chosen constants of the search matter.
"""
