"""The expressions of a fleet file: derived parameters, conditions and measures.

They are parsed to a tree of known operations, and never reach Python's own evaluator.
"""
