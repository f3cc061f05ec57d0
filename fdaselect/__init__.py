"""Which recorded curves predict an outcome, at which scale and when."""

import lazy_loader

# Names load on first use, from the list in __init__.pyi, so that `--help` starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
