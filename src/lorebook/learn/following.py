"""A correction follows its owner into another project if the code there already uses the preferred form."""

from pathlib import Path

from lorebook.recall import records
from lorebook.recall.catalog import Catalog

_SCHEMA = "CREATE TABLE IF NOT EXISTS tried (id TEXT PRIMARY KEY, state TEXT)"
_AT_ONCE = 5


def adopt(catalog: Catalog, refresh: bool = True) -> None:
    """Each is tried again only after HEAD has moved."""
    project = catalog.project
    waiting = catalog.published.read(lambda db: records.select(db, "hidden = 'elsewhere'"), refresh)
    if not waiting:
        return
    state, store = str(project.head_log.mark()), catalog.store("following-1", _SCHEMA)
    tried = store.use(lambda db: dict(db.execute("SELECT id, state FROM tried")))
    marks, trials = [], 0
    for record in (each for each in waiting if tried.get(each.id) != state):
        trials += _try(catalog, record)
        marks.append((record.id, state))
        if trials == _AT_ONCE:
            break
    store.use(lambda db: db.executemany("INSERT OR REPLACE INTO tried VALUES (?, ?)", marks))


def _try(catalog: Catalog, record: records.Record) -> bool:
    """False if it may not follow at all. Its file is read, so that the index need not hold its code."""
    from lorebook.entry import document
    from lorebook.library import files, lifecycle

    project, entry = catalog.project, document.parse(files.read_text(record.file), record.id)
    if not entry.text("preferred") or entry.withdrawn:
        return False
    from lorebook.learn.repository import Repository

    flagged, followed = Repository(project).usage(entry.fields["guards"][0], entry.text("preferred"))
    if followed and followed >= flagged:
        with project.lock(project.personal):
            lifecycle.change(Path(record.file), {"follows": [*entry.items("follows"), project.lasting_key()]})
        catalog.published.refresh()
    return True
