"""A change of several steps. Its plan is stored first, so the next writer can finish it after a kill."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from lorebook.library import files
from lorebook.library.scanning import SKILL_FILE

_PLAN = "unfinished.json"
_MISSING = ""


class _Step(NamedTuple):
    """Gives the file at `path` a text, or moves it to `target`."""

    path: str
    text: str = ""
    target: str = ""


class Batch:
    """Nothing changes until `run`. Order the steps so that readers can make sense of each stage."""

    def __init__(self) -> None:
        self._steps: list[_Step] = []
        self._texts: dict[Path, str] = {}

    def read(self, path: Path) -> str:
        """As the steps so far will leave it."""
        return self._texts[path] if path in self._texts else files.read_text(path)

    def exists(self, path: Path) -> bool:
        return path in self._texts or path.exists()

    def write(self, path: Path, text: str) -> None:
        if not self.exists(path) or self.read(path) != text:
            self._steps.append(_Step(str(path), text))
            self._texts[path] = text

    def move(self, path: Path, target: Path) -> None:
        if str(path) != str(target):  # as paths, Windows would take a change of case for none
            self._steps.append(_Step(str(path), target=str(target)))
            self._texts[target] = self.read(path)

    def run(self) -> None:
        """The caller holds the lock."""
        folder = files.LOCKED.get()[-1]
        paths = {path for step in self._steps for path in (step.path, step.target) if path}
        before = {path: _digest(path) for path in paths}
        plan = {"before": before, "real": [*map(os.path.realpath, before)], "steps": self._steps}
        files.write(folder / _PLAN, json.dumps(plan))
        _take(self._steps, folder)


def finish_interrupted(folder: Path) -> None:
    if (folder / _PLAN).exists():
        plan = json.loads((folder / _PLAN).read_bytes())
        # A pull may have put a link in the way since, which must not carry a write elsewhere.
        is_direct = plan["real"] == [*map(os.path.realpath, plan["before"])]
        steps = [_Step(*each) for each in plan["steps"]] if is_direct else []
        _take(_remaining(plan["before"], steps), folder)


def _remaining(expected: dict[str, str], steps: list[_Step]) -> list[_Step]:
    """None, unless the files are just as some step left them: they may have been edited or reset since."""
    found = {path: _digest(path) for path in expected}
    for done, step in enumerate(steps, 1):
        if step.target:
            expected |= {step.target: expected[step.path], step.path: _MISSING}
        else:
            expected[step.path] = files.digest(step.text)
        if expected == found:
            return steps[done:]
    return []


def _take(steps: list[_Step], folder: Path) -> None:
    for step in steps:
        path, target = Path(step.path), Path(step.target)
        if not step.target:
            files.write(path, step.text)
        elif path.name == target.name == SKILL_FILE and (not target.exists() or target.samefile(path)):
            files.move(path.parent, target.parent)
        else:
            files.move(path, target)
    (folder / _PLAN).unlink()


def _digest(path: str) -> str:
    return files.digest(Path(path).read_bytes()) if Path(path).is_file() else _MISSING
