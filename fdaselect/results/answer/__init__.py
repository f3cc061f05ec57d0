"""The answer in plain sentences."""

from ..roles import ROLES
from .assembly import answer_of, describe
from .parts import Answer, Sentence, Verdict

__all__ = ["ROLES", "Answer", "Sentence", "Verdict", "answer_of", "describe"]
