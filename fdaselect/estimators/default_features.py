"""Nested settings for estimators whose `features` is left at None."""

from typing import Any, Self

from ..features.transformers import CurveFeatures, WaveletFeatures


class DefaultFeaturesMixin:
    """Lets `features__wavelet` reach the `WaveletFeatures()` that None stands for."""

    features: CurveFeatures | None

    def set_params(self, **params: Any) -> Self:
        """Change settings, also those of the default `features`.

        Parameters
        ----------
        **params
            Such as `random_state=1` or `features__wavelet="haar"`.

        Returns
        -------
        self
        """
        is_nested = any(key.startswith("features__") for key in params)
        if is_nested and params.get("features", self.features) is None:
            params["features"] = WaveletFeatures()
        super().set_params(**params)  # type: ignore[misc]
        return self
