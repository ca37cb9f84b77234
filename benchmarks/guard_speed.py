"""`check` beside semgrep and the ast-grep command, with the same 50 rules on the same Python files."""

import argparse
import json
import random
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

from harness import LOREBOOK, median, report, run, scratch

from lorebook import Lorebook
from lorebook.entry import document

CALLS = [
    "print",
    "eval",
    "exec",
    "open",
    "input",
    "getattr",
    "setattr",
    "hasattr",
    "vars",
    "globals",
    "compile",
    "os.system",
    "os.getcwd",
    "os.chdir",
    "os.remove",
    "os.listdir",
    "os.makedirs",
    "os.getenv",
    "os.path.join",
    "os.path.exists",
    "os.environ.get",
    "sys.exit",
    "time.sleep",
    "time.time",
    "json.loads",
    "json.dumps",
    "pickle.loads",
    "pickle.load",
    "yaml.load",
    "re.compile",
    "re.sub",
    "re.match",
    "subprocess.call",
    "subprocess.Popen",
    "subprocess.run",
    "warnings.warn",
    "logging.getLogger",
    "random.random",
    "random.choice",
    "datetime.now",
    "datetime.utcnow",
    "tempfile.mktemp",
    "shutil.rmtree",
    "hashlib.md5",
    "requests.get",
    "requests.post",
    "socket.socket",
    "copy.deepcopy",
    "functools.partial",
    "threading.Thread",
]


def make_repository(root: Path, source: Path, count: int) -> None:
    paths = sorted(path for path in source.rglob("*.py") if 0 < path.stat().st_size < 500_000)
    # The tools differ in what they skip as generated, so such files are left out.
    paths = [path for path in paths if b"generated" not in path.read_bytes()[:1000].lower()]
    for number, path in enumerate(random.Random(0).sample(paths, count)):
        (root / f"src/p{number % 20}").mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / f"src/p{number % 20}/m{number}.py")
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    Lorebook.open(root).init()
    for number, call in enumerate(CALLS):
        guard = {"language": "python", "pattern": f"{call}($$$ARGS)", "bad": f"{call}(x)"}
        text = document.render(f"Avoid {call}", "It is not allowed here.", {"guards": [guard]})
        (root / f".lorebook/base/principles/r{number}.md").write_text(text)
    subprocess.run(["git", "add", "."], cwd=root, check=True)


def peers(folder: Path, programs: Path) -> dict[str, list[str]]:
    common = [{"id": f"r{number}", "message": call} for number, call in enumerate(CALLS)]
    rules = [
        each | {"pattern": f"{each['message']}(...)", "languages": ["python"], "severity": "WARNING"}
        for each in common
    ]
    (folder / "semgrep.yaml").write_text(json.dumps({"rules": rules}))
    rules = [
        each | {"language": "python", "rule": {"pattern": f"{each['message']}($$$ARGS)"}} for each in common
    ]
    (folder / "ast-grep.yaml").write_text("\n---\n".join(map(json.dumps, rules)))
    quiet = ["--metrics=off", "--disable-version-check", "--disable-nosem", "--quiet", "--json"]
    return {
        "semgrep": [
            "env",
            f"HOME={folder}",
            str(programs / "semgrep"),
            "scan",
            *quiet,
            "-c",
            str(folder / "semgrep.yaml"),
            "src",
        ],
        "ast-grep": [
            str(programs / "ast-grep"),
            "scan",
            "--json=compact",
            "-r",
            str(folder / "ast-grep.yaml"),
            "src",
        ],
    }


def findings(name: str, command: list[str], root: Path) -> Counter[tuple[str, str, int]]:
    found = json.loads(subprocess.run(command, cwd=root, capture_output=True).stdout)
    if name == "semgrep":
        return Counter(
            (f["check_id"].rpartition(".")[2], f["path"], f["start"]["line"]) for f in found["results"]
        )
    if name == "ast-grep":
        return Counter((f["ruleId"], f["file"], f["range"]["start"]["line"] + 1) for f in found)
    return Counter((f["entry"], f["file"], f["line"]) for f in found["findings"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a folder with at least 1,000 Python files")
    parser.add_argument("programs", type=Path, help="the folder that has semgrep and ast-grep")
    args = parser.parse_args()
    with scratch() as folder:
        root = folder / "repo"
        make_repository(root, args.source, 1000)
        check, others = [LOREBOOK, "check", "--json"], peers(folder, args.programs)
        ours, firsts, theirs = findings("lorebook", check, root), [], []
        for _ in range(7):
            for path in root.glob("src/*/*.py"):
                path.touch()
            time.sleep(0.05)
            firsts.append(run(check, root))
            theirs.append(run(others["ast-grep"], root))
        first, second = median(firsts), median([run(check, root) for _ in range(7)])
        print(f"first run: {first.wall:.2f} s, {first.megabytes:.0f} MB a process, {ours.total()} findings")
        print(f"second run: {first.wall / second.wall:.1f} times faster")
        for name, cost in (("ast-grep", median(theirs)), ("semgrep", run(others["semgrep"], root))):
            found = findings(name, others[name], root)
            difference = f"{(found - ours).total()} only theirs, {(ours - found).total()} only ours"
            print(f"{name}: {cost.wall / first.wall:.2f} times as long; findings: {difference}")
        near = sorted(root.glob("src/*/*.py"), key=lambda path: abs(path.read_bytes().count(b"\n") - 300))[
            :15
        ]
        for path in near:
            path.touch()
        report("one 300-line file", [[LOREBOOK, "check", str(path)] for path in near], root)


if __name__ == "__main__":
    main()
