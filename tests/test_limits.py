"""Input that is too large, too deep or built to explode is dealt with under a cap on memory and CPU time."""

import json
import subprocess
import sys

import pytest

resource = pytest.importorskip("resource")

DEEP = 100_000
BRACKETS = "[" * DEEP + "]" * DEEP
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
ENTRY = ".lorebook/base/principles/a.md"


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))


def capped(repo, words, stdin=b""):
    command = [sys.executable, "-m", "lorebook", *words.split()]
    done = subprocess.run(command, cwd=repo.root, input=stdin, capture_output=True, preexec_fn=cap)
    said = (done.stdout + done.stderr).decode()
    assert done.returncode in (0, 1, 2), said[-2000:]
    return said


def entry(**fields):
    return "---\n" + "".join(f"{name}: {json.dumps(fields[name])}\n" for name in fields) + "---\n# A rule\n"


def guard(**spec):
    return entry(guards=[{"language": "python", **spec}])


@pytest.mark.parametrize(
    ("file", "words", "cause"),
    [
        (ENTRY, "status", "limit of 1 MB"),
        (".lorebook/config.toml", "status", "limit of 1 MB"),
        (".lorebook/raw/a.md", "recall a --raw", "limit of 20 MB"),
        ("a.txt", "capture a.txt", "limit of 20 MB"),
        ("AGENTS.md", "import AGENTS.md", "limit of 5 MB"),
        ("AGENTS.md", "init --no-model --agent claude-code", "limit of 20 MB"),
        (".claude/settings.json", "init --no-model --agent claude-code", "limit of 20 MB"),
        (".gitattributes", "check", "nothing was checked"),
        (".lorebook/schema.json", "init --no-model --agent none", "library"),
        ("a.py", "learn --file a.py --before a.py --after a.py", "limit of 20 MB"),
    ],
)
def test_a_file_larger_than_memory_is_not_read(repo, file, words, cause):
    with repo.write(file, "x").open("r+b") as sparse:
        sparse.truncate(1 << 31)
    assert cause in capped(repo, words)


def test_a_stream_past_the_limit_is_refused(repo):
    flood = b"x" * 21_000_000
    assert "20 MB" in capped(repo, "capture", flood)
    assert "1 MB" in capped(repo, "add Title", flood)
    assert (
        capped(repo, "hook claude-code", flood) == capped(repo, "hook claude-code", BRACKETS.encode()) == ""
    )
    assert all(cause in capped(repo, "status") for cause in ("20 MB", "not a JSON object"))


CASES = {
    "yaml depth": (ENTRY, f"---\ntags: {BRACKETS}\n---\n", "status", "nested more than 40"),
    "yaml aliases": (ENTRY, f"---\n{BOMB}---\n", "status", "20,000 values"),
    "rule file aliases": ("a.mdc", f"---\n{BOMB}---\nText.", "import a.mdc", "20,000 values"),
    "case aliases": ("c/a.yaml", BOMB, "eval c", "20,000 values"),
    "case depth": ("c/a.json", BRACKETS, "eval c", "cannot be read"),
    "config depth": (".lorebook/config.toml", f"roles = {BRACKETS}", "status", "nested too deeply"),
    "config keys": (".lorebook/config.toml", "a." * DEEP + "a = 1", "status", "config.toml"),
    "codex depth": (".codex/config.toml", f"a = {BRACKETS}", "init --no-model --agent codex", "not changed"),
    "settings depth": (".mcp.json", f'{{"a": {BRACKETS}}}', "init --no-model --agent copilot", "not changed"),
    "open comments": (".mcp.json", "/* " * DEEP, "init --no-model --agent copilot", "not changed"),
    "recipe depth": ("Alembic/recipes/a.md", f"---\n_a: {BRACKETS}\n---\nx", "import Alembic", "too deeply"),
    "recipe depth within json": (
        "Alembic/recipes/a.md",
        f"---\n_a: {'[' * 400}1{']' * 400}\n---\nx",
        "import Alembic",
        "nested",
    ),
    "transcript depth": (
        "a.jsonl",
        '{"type": "user.message", "data": {"content": "Hi"}}\n'
        f'{{"type": "tool.execution_start", "data": {{"arguments": {"[" * 900}{"]" * 900}}}}}',
        "capture a.jsonl",
        "raw/",
    ),
    "html depth": ("a.html", "<div>" * DEEP, "capture a.html", "nested more than 250"),
    "html width": ("a.html", "<p>" + "a<svg></svg>" * 30_000, "capture a.html", "raw/"),
    "html list": ("a.html", "<ol>" + "<li>a" * 30_000, "capture a.html", "raw/"),
    "html columns": ("a.html", "<table>" + "<tr><td colspan=999999999>a" * 500, "capture a.html", "raw/"),
    "markdown depth": ("a.md", "> - " * DEEP + "x", "import a.md", "1 draft"),
    "topics": ("a.md", "## Topic\n\nText.\n\n" * 10_000, "import a.md", "more than 2,000 topics"),
    "lines": ("a.md", "- a\n" * 1_000_000, "import a.md", "more than 100,000 lines"),
    "secrets": ("a.txt", "token=a1b2c3d4e5f6 " * DEEP, "capture a.txt", "raw/"),
    "braces": (ENTRY, entry(paths=["{a,b}" * 150, "{" * DEEP, "[" * DEEP]), "status", "1 entry"),
    "many braces": (ENTRY, entry(paths=[f"{n}{'{a,b}' * 7}" for n in range(15_000)]), "status", "`paths`"),
    "pattern depth": (ENTRY, guard(pattern="(" * 4000 + "a" + ")" * 4000), "check", "1 guard"),
    "regex depth": (ENTRY, guard(regex="(" * 4000 + "a" + ")*" * 4000), "check", "1 guard"),
    "regex repeats": (ENTRY, guard(regex="((a{1000}){1000}){1000}"), "check", "unchecked"),
    "rule loop": (ENTRY, guard(rule={"matches": "a"}, utils={"a": {"matches": "a"}}), "check", "unchecked"),
}


@pytest.mark.parametrize("case", CASES)
def test_depth_and_bombs(repo, case):
    file, text, words, cause = CASES[case]
    repo.write("a.py", "a\n")
    repo.write(file, text)
    assert cause in capped(repo, words)


def test_deep_code(repo):
    repo.write("a.py", f"def f():\n    return print({'(' * 20_000}1{')' * 20_000})\n")
    repo.entry(
        "a",
        "# A rule",
        sources=["a.py#f"],
        guards=[{"language": "python", "pattern": "print($A)", "fix": "log($A)"}],
    )
    repo.commit()
    repo.write("b.py", repo.read("a.py").replace("print", "log"))
    assert "a.py" in capped(repo, "check")
    for words in ("show a", "conventions", "learn --file a.py --before a.py --after b.py", "check --fix"):
        assert capped(repo, words)


@pytest.mark.parametrize("unit", ["<<a\n", "sh <<a\nsh\na\n", "cd a;rm b;", '"$(', "python -c write;"])
def test_a_long_command_does_not_hold_the_agent(repo, unit):
    command = "lorebook approve a\n" if unit.startswith("<") else "lorebook status\n"
    given = {
        "command": command
        + unit * (90_000 // len(unit))
        + '"\n' * unit.startswith('"')
        + "\nlorebook approve a"
    }
    payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": given}
    assert "only a person" in capped(repo, "hook claude-code", json.dumps(payload).encode())
