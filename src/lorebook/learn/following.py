"""A correction follows its owner into another project if the code there already uses the preferred form."""

from pathlib import Path

from lorebook.recall import records
from lorebook.recall.catalog import Catalog

_SCHEMA = "CREATE TABLE IF NOT EXISTS tried (id TEXT PRIMARY KEY, state TEXT)"
_AT_ONCE = 5


def adopt(catalog: Catalog) -> None:
    """Each is tried again only after HEAD has moved."""
    project = catalog.project
    waiting = catalog.published.read(lambda db: records.select(db, "hidden = 'elsewhere'"))
    if not (
        waiting := [each for each in waiting if each.entry.text("preferred") and not each.entry.withdrawn]
    ):
        return
    state, store = str(project.head_moves), catalog.store("following-1", _SCHEMA)
    tried = store.use(lambda db: dict(db.execute("SELECT id, state FROM tried")))
    marks = []
    for record in [each for each in waiting if tried.get(each.id) != state][:_AT_ONCE]:
        from lorebook.learn.trials import Repository
        from lorebook.library import lifecycle

        flagged, followed = Repository(project).usage(
            record.entry.fields["guards"][0], record.entry.text("preferred")
        )
        if followed and followed >= flagged:
            with project.lock(project.personal):
                lifecycle.change(
                    Path(record.file), {"follows": [*record.entry.items("follows"), project.key]}
                )
            catalog.published.refresh()
        marks.append((record.id, state))
    store.use(lambda db: db.executemany("INSERT OR REPLACE INTO tried VALUES (?, ?)", marks))
