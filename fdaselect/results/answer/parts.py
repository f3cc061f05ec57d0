"""The answer as a value, which the page, the terminal, `describe` and a notebook all show."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Topic = Literal[
    "answer",
    "roles",
    "sizes",
    "curves",
    "prediction",
    "rule",
    "horizon",
    "scales",
    "selection",
    "data",
]


@dataclass(frozen=True)
class Sentence:
    """One statement of an `Answer`, as plain text.

    Attributes
    ----------
    text : str
    topic : str
        "answer", "roles", "sizes", "curves", "prediction", "rule", "horizon", "scales",
        "selection" or "data".
    variables : tuple of str
        Those that it is about.
    is_disagreement : bool
        Whether it explains why two parts of the result seem to contradict each other.
    """

    text: str
    topic: Topic = "answer"
    variables: tuple[str, ...] = ()
    is_disagreement: bool = False

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Verdict:
    """What the answer says of one variable.

    Attributes
    ----------
    variable : str
    role : str
        "drives", "differs", "stands in", "related", "allowed for", "not assessable" or
        "shows nothing".
    label : str
        The role as it is shown, such as "goes along with airspeed".
    driver : str
        The variable that the label names, or "".
    size : str
        The change in the outcome between a typical low and a typical high value, such as "+210 m";
        for the role "differs", the curve's own difference. "" if there is none.
    magnitude : float
        That size without its sign, or the same of its logarithm for a ratio; NaN if there is none.
    where : str
        The stretch to which the size belongs, or "".
    filled : float
        The share of its values that were filled.
    sentences : tuple of Sentence
        Its role, and each of its effects with a 95% interval.
    """

    variable: str
    role: str
    label: str
    driver: str
    size: str
    magnitude: float
    where: str
    filled: float
    sentences: tuple[Sentence, ...]


@dataclass(frozen=True, repr=False)
class Answer:
    """A result in words. Printing it gives the few sentences of `describe`.

    Attributes
    ----------
    question : str
        Such as "What makes landings longer?"
    sentences : tuple of Sentence
        The answer itself.
    basis : str
        The samples that it rests on, and what time 0 is.
    cautions : tuple of Sentence
        The gravest first.
    figure : tuple of str
        The function of `plots` that shows the answer, and its arguments after the result.
    verdicts : dict
        The `Verdict` on each variable, the drivers first.
    evidence : tuple of Sentence
        The sizes, scores, selection, tests and design behind the answer.
    disagreements : tuple of Sentence
        Why parts of the evidence seem to contradict each other, where they do.

    Examples
    --------
    >>> import fdaselect as fs
    >>> data = fs.simulate.planted_interval("level", n_samples=100)
    >>> fs.analyze(data.curves, data.y, steps=["drivers"]).answer.verdicts["signal"].role
    'drives'
    """

    question: str
    sentences: tuple[Sentence, ...]
    basis: str
    cautions: tuple[Sentence, ...]
    figure: tuple[str, ...]
    verdicts: Mapping[str, Verdict]
    evidence: tuple[Sentence, ...]
    disagreements: tuple[Sentence, ...]

    @property
    def caution(self) -> Sentence | None:
        """The gravest caution, if there is any."""
        return next(iter(self.cautions), None)

    def about(self, topic: Topic | None = None, variable: str | None = None) -> list[Sentence]:
        """The evidence and then the disagreements of one topic, one variable, or both."""
        return [
            each
            for each in (*self.evidence, *self.disagreements)
            if topic in (None, each.topic) and variable in (None, *each.variables)
        ]

    def lines(self) -> list[str]:
        """The sentences, what they rest on, and the gravest caution."""
        lines = [*map(str, self.sentences), self.basis]
        if n_cautions := len(self.cautions):
            which = f" (the gravest of {n_cautions})" if n_cautions > 1 else ""
            lines.append(f"Caution{which}: {self.caution}")
        return lines

    def __repr__(self) -> str:
        return "\n".join(self.lines())
