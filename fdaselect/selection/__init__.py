"""Elimination and the shadow test, for any disjoint groups of columns."""
