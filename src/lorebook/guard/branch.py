"""What is staged, or what a branch has done since it left another."""

from collections.abc import Sequence
from functools import cached_property

from lorebook.code import changes, git, sources
from lorebook.guard import diffs, worktree_scan
from lorebook.guard.model import Touched
from lorebook.guard.rulebook import Rulebook
from lorebook.guard.scanner import Result, Scanner
from lorebook.recall import records
from lorebook.recall.catalog import Catalog


class Branch:
    def __init__(self, catalog: Catalog, rules: Rulebook, paths: Sequence[str], since: str | None) -> None:
        self.catalog, self.rules, self.root = catalog, rules, catalog.project.root
        self.scanner, self.is_staged = Scanner(rules.guards), since is None
        self.base = "HEAD" if since is None else changes.fork_point(self.root, since)
        if self.is_staged:
            git.run(self.root, "rev-parse", "--git-dir")  # outside a repository, `git diff` prints its usage
        found = changes.staged(self.root) if self.is_staged else changes.since(self.root, self.base)
        self.changes = [each for each in found if worktree_scan.within(each.new or each.old or "", paths)]

    def scan(self) -> dict[str, Result]:
        old_names = {new: old for old, new in self.changes if new and self.scanner.applying(new)}
        paths = worktree_scan.without_generated(self.catalog.project, sorted(old_names))
        if self.is_staged:
            new = changes.contents(self.root, changes.INDEX, paths)
            results = {path: self.scanner.scan(path, data) for path, data in new.items()}
        else:
            results = worktree_scan.scan(self.catalog, self.rules, paths)
            new = {path: diffs.read(self.root, path) for path in results if results[path].matches}
        flagged = {
            path: old_names[path] or self._moved_from(new[path]) for path in new if results[path].matches
        }
        old = changes.contents(self.root, self.base, list(filter(None, flagged.values())))
        for path, name in flagged.items():
            results[path] = diffs.added(self.scanner, path, old.get(name or ""), new[path], results[path])
        # In a merge, what the other side brings is no more new than what was here.
        theirs = changes.contents(self.root, "MERGE_HEAD", list(flagged)) if self.is_staged else {}
        for path, data in theirs.items():
            added = diffs.added(self.scanner, path, data, new[path]).matches
            results[path].matches[:] = [match for match in results[path].matches if match in added]
        return results

    def _moved_from(self, data: bytes) -> str | None:
        lines = set(data.splitlines())
        shared, path = max(
            ((len(lines & old), path) for path, old in self._deleted.items()), default=(0, None)
        )
        return path if 2 * shared >= len(lines) else None

    @cached_property
    def _deleted(self) -> dict[str, set[bytes]]:
        """Git sees no rename until the new name is added."""
        gone = [old for old, new in self.changes if old and not new]
        return {
            path: set(content.splitlines())
            for path, content in changes.contents(self.root, self.base, gone).items()
        }

    def evidence(self) -> list[Touched]:
        """The published entries whose cited code the branch has changed, moved or removed."""
        if self.is_staged:
            return []
        from lorebook.code.evidence import Examiner

        changed = [old for old, _ in self.changes if old]
        citing = self.catalog.published.read(lambda db: records.citing(db, changed), refresh=False)
        examiner, touched = Examiner(self.root), []
        for record in citing:
            for source in sources.in_repository(record.entry.items("sources")):
                before = (
                    examiner.fingerprint(source, self.base) if sources.parse(source).path in changed else None
                )
                confirmed = record.entry.fields.get("evidence", {}).get(source)
                if not before or (confirmed and confirmed == examiner.fingerprint(source)):
                    continue
                verdict = examiner.compare(source, before, self.base)
                touched += [Touched(record.id, source, *verdict[:2])] if verdict.state != "same" else []
        return touched
