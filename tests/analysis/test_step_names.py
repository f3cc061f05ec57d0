import re
from typing import get_args

from fdaselect.analysis.pipeline import _PIPELINE, analyze
from fdaselect.cli.arguments import Steps


def test_the_docstring_and_the_help_name_every_step():
    # The help cannot ask the pipeline, since `--help` must not wait for its imports.
    help_text = get_args(Steps)[1].help
    assert set(_PIPELINE) <= set(re.findall(r"\w+", help_text))
    described = analyze.__doc__.partition("steps :")[2].partition("groups :")[0]
    assert set(re.findall(r'"(\w+)"', described)) == set(_PIPELINE)
