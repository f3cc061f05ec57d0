"""The answer of a comparison of mean curves."""

from .record import Record


class Comparison(Record):
    """What `one_sample` or `compare` found. `describe` and `plots.differences` take it.

    Attributes
    ----------
    differences : DataFrame
        By `variable` and `time`, the `effect` in the curve's units, and a band from `low` to `high`
        that holds for all times, curves and contrasts at once. `outcome_class` names the contrast.
    regions : DataFrame
        The stretches from `start` to `end` in which the band leaves zero, with the mean `effect`,
        its bounds `low` and `high`, and the smallest family-wise `p_value`.
    alpha : float
        The level. `at_alpha` gives the same comparison at another.
    n_samples, n_cases : int
        The samples that were used, and the independent cases among them.
    notes : tuple of Note
        What was left out.
    """

    def __repr__(self) -> str:
        return f"Comparison(with {self.target}, {len(self.regions)} region(s))"
