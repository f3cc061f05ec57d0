"""The manual's tables of commands and options follow the code. Run this file to rewrite them."""

import re
from collections import defaultdict
from pathlib import Path

import typer

from fdaselect.cli.app import app
from fdaselect.reading.base.options import flags

PAGE = Path(__file__).parents[2] / "docs" / "command-line.md"
COMMANDS = typer.main.get_command(app).commands


def table(heading, rows):
    lines = [f"| `{name}` | {text.removesuffix('.')} |" for name, text in rows]
    return "\n".join([f"| {heading} | Meaning |", "|---|---|", *lines])


def tables():
    """By the name of their place in the page. The reading options have a page of their own."""
    usages, commands_with = [], defaultdict(list)
    for name, command in COMMANDS.items():
        words = ["fdaselect", name]
        for each in command.params:
            if each.param_type_name == "argument":
                words.append(each.metavar or each.name.upper())
            elif each.name not in (*flags(), "config"):
                usage = f"{', '.join([*each.opts, *each.secondary_opts])} {each.metavar or ''}"
                commands_with[usage.strip().replace("|", " or "), each.help].append(name)
                words += [usage] * each.required
        usages.append((" ".join(words), command.help))
    options = defaultdict(list)
    for (usage, text), names in commands_with.items():
        if len(names) == 1:
            options[f"options of {names[0]}"].append((usage, text))
        else:
            options["shared options"].append((usage, f"{text[:-1]} ({', '.join(names)})"))
    return {"commands": table("Command", usages)} | {
        place: table("Option", rows) for place, rows in options.items()
    }


def with_current_tables(page):
    for place, rows in tables().items():
        new = f"<!-- {place} -->\n\n{rows}\n\n<!-- end -->"
        page, n_places = re.subn(f"(?s)<!-- {place} -->.*?<!-- end -->", new, page)
        assert n_places == 1, place
    return page


def test_the_tables_are_current():
    page = PAGE.read_text(encoding="utf-8")
    assert page == with_current_tables(page), "Run `python tests/cli/test_manual.py`."


if __name__ == "__main__":
    PAGE.write_text(with_current_tables(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
