"""Questions: each is open until a published entry `solves` it."""

from typing import NamedTuple

from lorebook.entry.prose import opening
from lorebook.errors import Conflict, LorebookError
from lorebook.recall import records
from lorebook.recall.catalog import Catalog
from lorebook.review import decisions, editing, submit

_WHOLE_ANSWER = 20


class Question(NamedTuple):
    id: str
    title: str
    role: str
    date: str
    solved_by: list[str]


def listed(catalog: Catalog) -> list[Question]:
    found = catalog.published.read(lambda db: records.select(db, f"{records.LIVE} AND type = 'question'"))
    return [Question(r.id, r.entry.title, r.role, r.entry.date, _solvers(catalog, r.id)) for r in found]


def _solvers(catalog: Catalog, id: str) -> list[str]:
    found = catalog.published.read(lambda db: records.linking(db, "solves", id), refresh=False)
    return [each.id for each in found if each.shelf == "published" and not each.hidden]


def find(catalog: Catalog, id: str) -> Question:
    record = catalog.find_published(id)
    for question in listed(catalog):
        if question.id == record.id:
            return question
    raise LorebookError(f"@{record.id} is not a question.")


def close(catalog: Catalog, id: str, by: str, answer: str) -> Question:
    """By an entry that is already published, or by an answer, which is published as an insight."""
    if bool(by) == bool(answer.strip()):
        raise LorebookError("Give either the entry that solves it or the answer.")
    with catalog.project.lock():
        question = find(catalog, id)
        if by:
            solver = catalog.find_published(by)
            if solver.id == question.id or solver.shelf != "published" or solver.hidden:
                raise LorebookError(f"@{solver.id} cannot solve it. Name another published entry.")
            solved = dict.fromkeys([*solver.entry.relations.get("solves", ()), question.id])
            editing.set_fields(catalog, solver.id, {"relations": {"solves": list(solved)}})
        elif question.solved_by:
            raise Conflict(f"@{question.solved_by[0]} already answers it. Edit that, or reopen the question.")
        else:
            # "Yes" means nothing apart from its question.
            told = answer if len(answer) >= _WHOLE_ANSWER else f"{question.title} {answer}"
            fields = {
                "title": opening(told, 100),
                "description": opening(told, 200),
                "body": f"{question.title}\n\n{answer}",
                "type": "insight",
            }
            link = {"role": question.role or None, "relations": {"solves": [question.id]}}
            decisions.approve(catalog, [submit.submit(catalog, fields | link, reuse=True).id])
    return find(catalog, question.id)


def reopen(catalog: Catalog, id: str) -> Question:
    with catalog.project.lock():
        question = find(catalog, id)
        for solver in map(catalog.find_own, question.solved_by):
            others = [
                each for each in solver.entry.relations["solves"] if each.lower() != question.id.lower()
            ]
            editing.set_fields(catalog, solver.id, {"relations": {"solves": others}})
    return find(catalog, question.id)
