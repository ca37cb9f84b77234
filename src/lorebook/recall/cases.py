"""Reads labelled queries: a public set in BEIR layout, or a team's own cases."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lorebook.entry import document, frontmatter
from lorebook.entry.values import split_list
from lorebook.errors import BadFile, LorebookError
from lorebook.library import files

_MAX_BYTES = 500_000_000


class Case(NamedTuple):
    query: str
    relevant: dict[str, float]
    """Ids and their gains. With none, the right answer is silence."""
    forbidden: frozenset[str] = frozenset()


def read_cases(source: Path) -> list[Case]:
    if not source.exists():
        raise LorebookError(f"{source} does not exist.")
    if (source / "queries.jsonl").is_file():
        cases = _beir_cases(source)
    else:
        paths = sorted(source.iterdir()) if source.is_dir() else [source]
        cases = [_case(path, row) for path in paths if path.suffix.lower() in _READERS for row in _rows(path)]
    if not cases:
        raise LorebookError(
            f"{source} holds no cases: give queries.jsonl and qrels.tsv, or a .jsonl or .yaml file."
        )
    return cases


def write_corpus(source: Path, folder: Path) -> dict[str, str]:
    """Write a BEIR corpus as entries, and give the corpus's own id for each."""
    ids = {}
    folder.mkdir(parents=True, exist_ok=True)
    for number, row in enumerate(_rows(source)):
        ids[f"d{number}"] = _need(source, row, "_id")
        # Indented, so that text which looks like a merge conflict is still indexed.
        text = str(row.get("text") or "").replace("<<<<<<<", " <<<<<<<")
        title = str(row.get("title") or "")
        entry = document.render(title, text, {}) if title.strip() else f"---\n---\n{text}"
        (folder / f"d{number}.md").write_text(entry, "utf-8", "replace")
    return ids


def _beir_cases(folder: Path) -> list[Case]:
    path = next((each for each in (folder / "qrels.tsv", folder / "qrels/test.tsv") if each.is_file()), None)
    judged: dict[str, dict[str, float]] = {}
    for number, line in enumerate(_text(path).split("\n") if path else (), 1):
        cells = [cell.strip() for cell in (line.split("\t") if "\t" in line else line.split())]
        try:
            if any(cells):
                gain = float(cells[-1])
                judged.setdefault(cells[0], {}).update({cells[-2]: gain} if gain > 0 else {})
        except (ValueError, IndexError):
            if judged:  # before that, it is the header
                raise LorebookError(
                    f"{path}, line {number}: expected a query id, a document id and a score."
                ) from None
    source = folder / "queries.jsonl"
    queries = {_need(source, row, "_id"): _need(source, row, "text") for row in _rows(source)}
    # BEIR keeps the queries of every split in one file, so one without a judgement is not part of this one.
    return [Case(text, judged.get(id, {})) for id, text in queries.items() if id in judged or not path]


def _case(path: Path, row: dict[str, Any]) -> Case:
    def ids(name: str) -> list[str]:
        value = row.get(name) or []
        listed = value if isinstance(value, list) else split_list(str(value).strip("[]"))
        return [str(id).removeprefix("@") for id in listed]

    odd = row.keys() - {"query", "relevant", "forbidden", "case_id", "id", "note", "notes"}
    if odd and "relevant" not in row:
        raise LorebookError(f"{path}: a case has `{min(odd)}` but no `relevant`.")
    return Case(_need(path, row, "query"), dict.fromkeys(ids("relevant"), 1.0), frozenset(ids("forbidden")))


def _need(path: Path, row: dict[str, Any], key: str) -> str:
    if row.get(key) in (None, ""):
        raise LorebookError(f"{path}: a row has no `{key}`.")
    return str(row[key])


def _text(path: Path) -> str:
    try:
        return frontmatter.unix_lines(files.read_text(path, _MAX_BYTES).removeprefix("\ufeff"))
    except BadFile as error:
        raise LorebookError(f"{path}: {error}.") from None


def _rows(path: Path) -> Iterator[dict[str, Any]]:
    try:
        rows = _READERS[path.suffix.lower()](_text(path))
    except (ValueError, RecursionError, BadFile) as error:
        raise LorebookError(
            f"{path} cannot be read: {str(error).replace('the front matter', 'it')}"
        ) from None
    rows = _lower(rows).get("cases") if isinstance(rows, dict) else rows
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise LorebookError(f"{path} must hold a list of objects.")
    return map(_lower, rows)


def _lower(row: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in row.items()}


def _json_lines(text: str) -> list[Any]:
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            rows += [json.loads(line)] if line.strip() else []
        except ValueError:
            raise ValueError(f"line {number} is not JSON.") from None
    return rows


def _yaml(text: str) -> Any:
    from lorebook.entry import loose_yaml

    lines = [line for line in text.split("\n") if line.rstrip() not in ("---", "...")]
    if any(line[:1].isalpha() for line in lines):
        keys = loose_yaml.read("\n".join(lines))
    else:  # a bare list is read as the value of `cases`
        keys = loose_yaml.read("\n".join(["cases:", *lines]), 0)
    return {name: key.value for name, key in keys.items()}


_READERS: dict[str, Callable[[str], Any]] = {
    ".jsonl": _json_lines,
    ".json": json.loads,
    ".yaml": _yaml,
    ".yml": _yaml,
}
