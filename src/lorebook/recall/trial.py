"""Runs labelled queries through recall."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from lorebook.errors import LorebookError
from lorebook.library import config
from lorebook.library.project import Project
from lorebook.recall import evaluate, search
from lorebook.recall.cases import Case, read_cases, write_corpus
from lorebook.recall.catalog import Catalog
from lorebook.recall.evaluate import Scores

Progress = Callable[[Sequence[Any]], Any]


def run(catalog: Catalog, source: Path, lexical: bool, progress: Progress) -> Scores:
    cases = read_cases(source)
    if not (source / "corpus.jsonl").is_file():
        catalog.project.require_library()
        _check_ids(catalog, cases)
        return evaluate.score(cases, answers(catalog, cases, {}, lexical, progress))
    with scratch_library(source / "corpus.jsonl", catalog.project.config.model) as (scratch, ids):
        results = answers(scratch, cases, ids, lexical, progress)
        catalog.notice = scratch.notice
        return evaluate.score(cases, results)


def _check_ids(catalog: Catalog, cases: list[Case]) -> None:
    known = {record.id for record in catalog.all()}
    if unknown := sorted({id for case in cases for id in (*case.relevant, *case.forbidden)} - known):
        raise LorebookError(f"The cases name ids that no entry has: {', '.join(unknown[:5])}.")


class _Alone(Project):
    """A project that does not see the user's own library."""

    @property
    def libraries(self) -> list[Any]:
        return [self.library]


@contextmanager
def scratch_library(corpus: Path, model: str) -> Iterator[tuple[Catalog, dict[str, str]]]:
    """A temporary library that holds a corpus, and the corpus's own id for each entry."""
    with tempfile.TemporaryDirectory(prefix="lorebook-eval-") as folder:
        ids = write_corpus(corpus, Path(folder, ".lorebook/base/insights"))
        project = _Alone(Path(folder))
        project.worktree_state = project.clone_state = project.root / "state"
        config.store(project.library.path("config.toml"), "model", model)
        with closing(Catalog(project)) as catalog:
            yield catalog, ids


def answers(
    catalog: Catalog, cases: Sequence[Case], ids: dict[str, str], lexical: bool, progress: Progress = iter
) -> list[list[tuple[str, bool]]]:
    catalog.published.refresh()
    if not lexical and (semantic := catalog.semantic()):
        semantic.catch_up(None, progress)
    found = (
        search.recall(catalog, case.query, search.Options(lexical=lexical, refresh=False))
        for case in progress(cases)
    )
    return [[(ids.get(hit.id, hit.id), hit.confident) for hit in hits] for hits in found]
