"""The manual agrees with the code."""

import os
import re
from itertools import groupby
from pathlib import Path

import pytest

from lorebook import Lorebook
from lorebook.cli.main import COMMANDS
from lorebook.entry import markdown, schema
from lorebook.entry.types import RELATIONS, TYPES
from lorebook.web.api import OPERATIONS

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def type_table():
    rows = ["| Family | Types | Kind | Decay a day |", "|---|---|---|---|"]
    for each, names in groupby(TYPES, TYPES.get):
        rows.append(
            f"| {each.family} | {', '.join(f'`{name}`' for name in names)} | {each.kind} | {each.decay:g} |"
        )
    return "\n".join(rows)


def command_table():
    return "\n".join(
        ["| Command | Does |", "|---|---|", *(f"| `{name}` | {each[1]} |" for name, each in COMMANDS.items())]
    )


def operation_table():
    rows = (
        f"| `{each.method} {each.path.replace(':path', '')}` | {each.run.__doc__} |" for each in OPERATIONS
    )
    return "\n".join(["| Under `/cells/{cell}` | Does |", "|---|---|", *rows])


TABLES = {
    "fields": schema.field_table,
    "types": type_table,
    "commands": command_table,
    "operations": operation_table,
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_generated_tables_and_links_are_current(page):
    text = page.read_text("utf-8")
    block = r"(?s)(<!-- generated: (\w+) -->\n).*?(<!-- /generated -->)"
    current = re.sub(block, lambda found: f"{found[1]}{TABLES[found[2]]()}\n{found[3]}", text)
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(current, "utf-8")
    assert page.read_text("utf-8") == current
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
        path = page.parent / target if target else page
        assert path.exists()
        assert not anchor or anchor in anchors(path), f"{path.name} has no #{anchor}"


def anchors(page):
    """As GitHub makes them."""
    headings = markdown.headings(page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", each.text.lower()).replace(" ", "-") for each in headings}


def test_every_method_in_the_python_table_exists():
    table = (ROOT / "docs/interfaces.md").read_text("utf-8").split("| To | Methods |")[1].split("\n\n")[0]
    names = re.findall(r"`(\w+)`", table)
    assert names and [name for name in names if not hasattr(Lorebook, name)] == []


def test_every_relation_is_documented():
    text = (ROOT / "docs/entries.md").read_text("utf-8")
    assert [kind for kind in RELATIONS if f"`{kind}`" not in text] == []


def test_the_python_example_runs(bare, monkeypatch, capsys):
    monkeypatch.chdir(bare.root)
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/interfaces.md").read_text("utf-8"))[1])
    assert capsys.readouterr().out == "hold-money-in-cents user-declared Use int\n"
