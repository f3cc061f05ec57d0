"""How rare a sample's category is."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from ..core.aliases import Doubles, Rows
from ..inputs.scalars import ScalarEncoding
from .norms import normal_score
from .summaries import Singles


@dataclass(frozen=True, eq=False)
class CategoryNorm:
    """The categories of a reference. Blank is one of them.

    Attributes
    ----------
    hashes, shares : arrays of shape (categories,)
        The labels themselves are not kept: they may name people.
    new_share : float
        The chance of a category that the reference lacks (Good, 1953).
    """

    name: str
    hashes: NDArray[np.uint64]
    shares: Doubles
    new_share: float

    def scores(self, labels: pd.Series) -> Singles:
        places = pd.Index(self.hashes).get_indexer(pd.Index(_hashes(labels)))
        return _scores(np.where(places < 0, 0, self.shares[places]), self.new_share)


def fit_category_norm(name: str, labels: pd.Series, clusters: Rows) -> tuple[CategoryNorm, Singles]:
    """With the score of each sample against the other clusters."""
    hashes, codes, counts = np.unique(_hashes(labels), return_inverse=True, return_counts=True)
    in_own = pd.Series(codes).groupby([codes, clusters]).transform("size").to_numpy()
    shares = (counts[codes] - in_own) / (len(codes) - np.bincount(clusters)[clusters])
    n_new = int((shares == 0).sum())
    norm = CategoryNorm(name, hashes, counts / len(codes), (n_new + 1) / (len(codes) + 1))
    return norm, _scores(shares, max(n_new, 1) / len(codes))


def _scores(shares: Doubles, new_share: float) -> Singles:
    """A known category scores as a normal value of its rarity, and a new one as its indicator."""
    return normal_score(np.where(shares > 0, -ndtri(shares / 2), new_share**-0.5))


def _hashes(labels: pd.Series) -> NDArray[np.uint64]:
    categories = labels.astype(object).astype("category")
    encoding = ScalarEncoding.learn(categories)
    places = np.c_[encoding.encode(categories), np.ones(len(labels))].argmax(axis=1)
    return np.asarray(pd.util.hash_array(np.array([*encoding.levels, ""], object))[places])
