"""How much there is to read in a checkout. Usage: code_size.py [CHECKOUT ...]."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path

_PUBLIC_FIELDS = (
    "import dataclasses, fdaselect;"
    "print(sum(not f.name.startswith('_') for f in dataclasses.fields(fdaselect.Result)))"
)


def is_numeric(node):
    """Whether an expression is made of numbers alone, as `0.5`, `2**10` and `(4, 2)` are."""
    if isinstance(node, ast.Constant):
        return type(node.value) in (int, float)
    if isinstance(node, ast.UnaryOp | ast.BinOp | ast.Tuple):
        parts = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        return bool(parts) and all(map(is_numeric, parts))
    return False


def count_constants(module):
    """The names that a module's top level binds to numbers."""
    return sum(
        isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        for statement in module.body
        if isinstance(statement, ast.Assign | ast.AnnAssign) and is_numeric(statement.value)
        for node in ast.walk(statement)
    )


def measure(checkout):
    sources = [path.read_text() for path in (checkout / "fdaselect").rglob("*.py")]
    modules = [ast.parse(text) for text in sources]
    classes = Counter(
        node.name.lstrip("_")
        for module in modules
        for node in module.body
        if isinstance(node, ast.ClassDef)
    )
    manual = [checkout / "README.md", *(checkout / "docs").rglob("*.md")]
    # With -c, Python imports the package of the working directory.
    fields = subprocess.check_output([sys.executable, "-c", _PUBLIC_FIELDS], cwd=checkout)
    return {
        "lines of source": sum(len(text.splitlines()) for text in sources),
        "numeric constants": sum(map(count_constants, modules)),
        "public fields of Result": int(fields),
        "words in the manual": sum(len(path.read_text().split()) for path in manual),
        "class names used twice": sorted(name for name, count in classes.items() if count > 1),
    }


if __name__ == "__main__":
    for folder in sys.argv[1:] or [Path(__file__).parents[1]]:
        print(folder, *(f"  {key}: {n}" for key, n in measure(Path(folder)).items()), sep="\n")
