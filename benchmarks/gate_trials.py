"""Libraries of several sizes, and the prompts that test the gate on each.

Queries at even places in their file are for tuning; those at odd places are held out.
"""

import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from harness import read_lines

from lorebook.library.config import DEFAULT_MODEL
from lorebook.recall import trial
from lorebook.recall.cases import read_cases
from lorebook.recall.catalog import Catalog

ENGLISH = ("review-comments", "review-code", "clippy-errors", "nl2bash-tldr")
CHINESE = "xquad-zh"
# Size, and how many libraries of that size are drawn. None is the whole corpus.
SIZES = ((10, 10), (100, 3), (1000, 1), (None, 1), (10_000, 1))
_SAME_CORPUS = {"review-comments", "review-code"}


class Prompt(NamedTuple):
    kind: str
    """answerable, absent (right topic, no answer), unrelated, chat or terse."""
    text: str
    relevant: set[str]
    held_out: bool


class Trial(NamedTuple):
    set: str
    size: str
    corpus: list[dict]
    prompts: list[Prompt]


def trials(data: Path) -> Iterator[Trial]:
    asked = {name: _prompts(data / name) for name in (*ENGLISH, CHINESE)}
    corpora = {name: read_lines(data / name / "corpus.jsonl") for name in asked}
    for name in asked:
        for size, draws in SIZES:
            for draw in range(draws):
                pick = random.Random(f"{name} {size} {draw}")
                if corpus := _draw(name, corpora, asked[name], size, pick):
                    negatives = _negatives(data, name, asked, size == 10_000)
                    prompts = _sample([*_own(asked[name], corpus), *negatives], 600 // draws, pick)
                    yield Trial(name, str(size or "whole"), corpus, prompts)


def _prompts(folder: Path) -> list[Prompt]:
    cases = read_cases(folder)
    return [Prompt("", case.query, set(case.relevant), bool(at % 2)) for at, case in enumerate(cases)]


def _draw(
    name: str, corpora: dict, prompts: list[Prompt], size: int | None, pick: random.Random
) -> list[dict]:
    """A fifth of the answers are always left out, so that some prompts have the topic but no answer."""
    answers = sorted({id for prompt in prompts for id in prompt.relevant})
    pick.shuffle(answers)
    absent, present = set(answers[: len(answers) // 5]), answers[len(answers) // 5 :]
    corpus = [row for row in corpora[name] if row["_id"] not in absent]
    if size == 10_000 and len(corpus) > 4000:
        other = corpora["nl2bash-tldr" if name in _SAME_CORPUS else "review-code"]
        return corpus + [row | {"_id": f"other {row['_id']}"} for row in other[: size - len(corpus)]]
    if size is None or size >= len(corpus):
        return [] if size else corpus
    wanted = set(present[:size])
    return sorted(pick.sample(corpus, len(corpus)), key=lambda row: row["_id"] not in wanted)[:size]


def _own(prompts: list[Prompt], corpus: list[dict]) -> list[Prompt]:
    ids = {row["_id"] for row in corpus}
    return [each._replace(kind="answerable" if each.relevant & ids else "absent") for each in prompts]


def _negatives(data: Path, name: str, asked: dict[str, list[Prompt]], is_mixed: bool) -> list[Prompt]:
    rows = read_lines(data / "offtopic/queries.jsonl")
    terse = Path(__file__).with_name("terse.txt").read_text("utf-8").splitlines()
    texts = {
        kind: [row["text"] for row in rows if row["metadata"]["kind"] == kind] for kind in ("chat", "zh")
    }
    listed = {"chat": texts["chat"], "terse": terse, "unrelated": texts["zh"] if name == CHINESE else []}
    found = [
        Prompt(kind, text, set(), bool(at % 2)) for kind in listed for at, text in enumerate(listed[kind])
    ]
    # A library mixed from two corpora has no set that is unrelated to it.
    others = (
        [] if is_mixed or name == CHINESE else [each for each in ENGLISH if not {each, name} <= _SAME_CORPUS]
    )
    return found + [
        p._replace(kind="unrelated", relevant=set()) for each in others if each != name for p in asked[each]
    ]


def _sample(prompts: list[Prompt], most: int, pick: random.Random) -> list[Prompt]:
    kinds = {prompt.kind: [] for prompt in prompts}
    for prompt in pick.sample(prompts, len(prompts)):
        kinds[prompt.kind].append(prompt)
    return [
        prompt for kind, group in kinds.items() for prompt in group[: most if kind != "absent" else most // 3]
    ]


@contextmanager
def library(
    corpus: list[dict], folder: Path, model: str = DEFAULT_MODEL
) -> Iterator[tuple[Catalog, dict[str, str]]]:
    source = folder / "corpus.jsonl"
    source.write_text("".join(json.dumps(row) + "\n" for row in corpus))
    with trial.scratch_library(source, model) as (catalog, ids):
        catalog.published.refresh()
        semantic = catalog.semantic()
        assert semantic, catalog.notice or "Run `lorebook model` first."
        semantic.catch_up()
        yield catalog, ids
