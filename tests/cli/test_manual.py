"""The manual's tables of commands and options follow the code. Run this file to rewrite them."""

import re
from pathlib import Path

import typer

from fdaselect.cli.app import app
from fdaselect.reading.base.options import flags

PAGE = Path(__file__).parents[2] / "docs" / "command-line.md"
COMMANDS = typer.main.get_command(app).commands


def table(heading, rows):
    lines = [f"| `{name.replace('|', ' or ')}` | {text.removesuffix('.')} |" for name, text in rows]
    return "\n".join([f"| {heading} | Meaning |", "|---|---|", *lines])


def commands_table():
    rows = []
    for name, command in COMMANDS.items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        words = [each.metavar or each.name.upper() for each in arguments]
        rows.append((" ".join(["fdaselect", name, *words]), command.help))
    return table("Command", rows)


def options_table(command):
    """Without the reading options, which have a page of their own."""
    rows = []
    for option in COMMANDS[command].params:
        if option.param_type_name == "option" and option.name not in (*flags(), "config"):
            names = "|".join([*option.opts, *option.secondary_opts])
            text = option.help + " Required." * option.required
            rows.append((f"{names} {option.metavar or ''}".strip(), text))
    return table("Option", rows)


def with_current_tables(page):
    def current(match):
        rows = options_table(match["command"]) if match["command"] else commands_table()
        return f"{match['opening']}\n\n{rows}\n\n<!-- end -->"

    pattern = r"(?P<opening><!-- (commands|options of (?P<command>\w+)) -->).*?<!-- end -->"
    return re.sub(pattern, current, page, flags=re.DOTALL)


def test_the_tables_are_current():
    page = PAGE.read_text(encoding="utf-8")
    assert page == with_current_tables(page), "Run `python tests/cli/test_manual.py`."
    with_options = {name for name, command in COMMANDS.items() if command.params}
    assert set(re.findall(r"<!-- options of (\w+) -->", page)) == with_options


if __name__ == "__main__":
    PAGE.write_text(with_current_tables(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
