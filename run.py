"""Sets Lorebook up in ./.venv, then runs it. Needs only Python, pip and git.

python3 run.py demo     any `lorebook` command
python3 run.py test     the tests; further arguments go to pytest
python3 run.py clients  the tests that drive real coding agents; needs Linux and npm
python3 run.py lint     ruff, mypy (also as for Windows), the import layers, and the guards in .lorebook/
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
LINT = (
    ["ruff", "check", "."],
    ["ruff", "format", "--check", "."],
    ["mypy"],
    ["mypy", "--platform", "win32", "--cache-dir", ".mypy_cache/win32"],
    ["lint-imports", "--no-logo"],
    ["lorebook", "check", "--strict"],
)


def set_up(extra: str) -> None:
    wanted, done = (ROOT / "pyproject.toml").read_bytes(), ENVIRONMENT / f"installed{extra}"
    if done.exists() and done.read_bytes() == wanted:
        return
    print(f"Installing Lorebook in {ENVIRONMENT} ...", file=sys.stderr)
    if not shutil.which("pip", path=PROGRAMS):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    run(["python", "-m", "pip", "install", "--quiet", "--editable", f".{extra}"], ROOT)
    done.write_bytes(wanted)


def run(command: list[str], folder: Path | None) -> None:
    path = f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"
    code = subprocess.call([PROGRAMS / command[0], *command[1:]], cwd=folder, env=os.environ | {"PATH": path})
    if code:
        sys.exit(code)


def main(words: list[str]) -> None:
    set_up("[dev]" if words[:1] in (["test"], ["clients"], ["lint"]) else "")
    if words[:1] == ["test"]:
        run(["pytest", *words[1:]], ROOT)
    elif words[:1] == ["clients"]:
        run(["pytest", "tests_clients", *words[1:]], ROOT)
    elif words[:1] == ["lint"]:
        for command in LINT:
            run(command, ROOT)
    else:
        run(["lorebook", *words], None)


if __name__ == "__main__":
    main(sys.argv[1:])
