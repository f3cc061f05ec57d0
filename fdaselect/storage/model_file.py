"""A model as JSON and plain arrays. Loading builds only the listed types, and runs no code."""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable
from dataclasses import fields, is_dataclass
from io import BytesIO
from typing import Any

import numpy as np

from ..core.aliases import Doubles
from ..families.links import ClassLink, LogLink, NumberLink, SurvivalLink
from ..features.bases import LinearMap
from ..features.patterns import Patterns
from ..features.sampling import EvenGrid
from ..features.summaries import Extremes, ShapeResponses, TimeAbove, Trend
from ..features.wavelets import WaveletMap
from ..inputs.angles import Branch
from ..inputs.layout import AxisLayout, Layout
from ..inputs.scalars import ScalarEncoding
from ..model.predictor import Predictor
from ..model.sources import CurveSource, ModelInput, ScalarSource
from ..model.terms import AdditiveTerm, LinearProducts, StretchMeans
from ..model.trees import Trees
from ..results.model import Model
from ..screening.calibration import Calibration, Tail
from ..screening.categories import CategoryNorm
from ..screening.limits import Limits
from ..screening.norms import Norm
from ..screening.profiles import Profile
from ..screening.reference import OrderedScalar, Reference
from ..screening.relations import Partner
from ..screening.standardising import Scale

MODEL = "model/model.json"

# These names, and the names of the types' fields, are part of the saved format.
_TYPES: dict[str, type] = {
    "predictor": Predictor,
    "input": ModelInput,
    "curve": CurveSource,
    "scalar": ScalarSource,
    "encoding": ScalarEncoding,
    "branch": Branch,
    "layout": Layout,
    "axis layout": AxisLayout,
    "linear map": LinearMap,
    "wavelet map": WaveletMap,
    "sampling": EvenGrid,
    "extremes": Extremes,
    "time beyond": TimeAbove,
    "shapes": ShapeResponses,
    "trend": Trend,
    "term": AdditiveTerm,
    "patterns": Patterns,
    "values": StretchMeans,
    "factors": LinearProducts,
    "trees": Trees,
    "number link": NumberLink,
    "log link": LogLink,
    "class link": ClassLink,
    "survival link": SurvivalLink,
    "reference": Reference,
    "norm": Norm,
    "category norm": CategoryNorm,
    "number": OrderedScalar,
    "profile": Profile,
    "partner": Partner,
    "scale": Scale,
    "calibration": Calibration,
    "tail": Tail,
    "limits": Limits,
}
_NAMES = {kind: name for name, kind in _TYPES.items()}


def model_members(model: Model) -> dict[str, bytes]:
    """The model's files in the archive."""
    members: dict[str, bytes] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            name, content = f"model/{len(members)}.npy", BytesIO()
            np.save(content, value, allow_pickle=False)
            members[name] = content.getvalue()
            return {"$array": name}
        if type(value) in _NAMES:
            names = [each.name for each in fields(value)] if is_dataclass(value) else value._fields
            return {"$type": _NAMES[type(value)]} | {n: plain(getattr(value, n)) for n in names}
        if isinstance(value, tuple):
            return [plain(each) for each in value]
        return value.item() if isinstance(value, np.generic) else value

    # A class label of another type, such as a date, is kept as its text.
    text = json.dumps(plain(model), allow_nan=False, default=str)
    return members | {MODEL: text.encode()}


def read_model(read: Callable[[str], bytes]) -> Model:
    limits: list[Limits] = []

    def built(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(built, value))
        if not isinstance(value, dict):
            return value
        if "$array" in value:
            return np.load(BytesIO(read(value["$array"])), allow_pickle=False)
        kind, content = value.pop("$type"), {name: built(each) for name, each in value.items()}
        if kind == "link":
            return content
        # In format 2 each input held its own limits, and the predictor held the link's parts.
        if kind == "input" and "usual" in content:
            source = content["source"]
            basis = source.bands if isinstance(source, CurveSource) else source.encoding
            limits.append(Limits(content["name"], basis, content.pop("usual")))
        if kind == "predictor" and "prior" in content:
            content = _from_version_2(**content) | {"reference": tuple(limits)}
        return _TYPES[kind](**content)

    model: Model = built(json.loads(read(MODEL)))
    return model


def _from_version_2(
    classes: tuple[Hashable, ...],
    prior: Doubles,
    link: dict[str, Doubles],
    errors: Doubles,
    **rest: Any,
) -> dict[str, Any]:
    """Its predictor held all of the link but the knots, and gave intervals of one width."""
    if classes:
        return rest | {"link": ClassLink(classes, prior)}
    knots, even = (link["analysed"], link["recorded"]), np.array([[0.0], [1.0]])
    is_nonnegative = bool(len(link["recorded"]) and link["recorded"][0] >= 0)
    return rest | {"link": NumberLink(*knots, is_nonnegative, even, errors)}
