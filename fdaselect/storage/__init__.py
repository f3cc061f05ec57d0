"""Results on disk: files for people, and an archive that loads back whole."""

from .folder import check_output_folder, load_result, save_result
from .lock import sole_use_of

__all__ = ["check_output_folder", "load_result", "save_result", "sole_use_of"]
