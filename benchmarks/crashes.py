"""Kills each kind of write at each of its steps, and checks what is left.

    python benchmarks/crashes.py [SCENARIO...] [--sample N] [--random N]

A step is a call that changes the disk, seen from outside the product by an audit hook. POSIX only.
"""

import argparse
import gc
import importlib
import itertools
import json
import os
import pickle
import pkgutil
import random
import re
import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import lorebook
from lorebook import Lorebook
from lorebook.cli.main import run

WORDS = ("zebra", "giraffe")
KILLED = -signal.SIGKILL
VARYING = r"copy-\w+|\d{4}-\d\d-\d\dT[\d:]+Z"
GUARD = '[{"language": "python", "pattern": "requests.get($A)", "fix": "client.get($A)"}]'
LIBRARY = {
    "base/principles/timeouts.md": f"---\nguards: {GUARD}\npaths: [src/**]\n---\n# Set timeouts\n\nAlways.",
    "base/principles/client.md": "---\nsources: [src/net.py#Client]\n---\n# Use the client\n\nSee @timeouts.",
    "base/insights/pool.md": "---\nrelations: {enriches: [timeouts]}\n---\n# Pools run dry\n\n"
    "Read [this](../principles/timeouts.md), @pager and [that](../../roles/ops/skills/failover/SKILL.md).",
    "base/questions/shared.md": "# Is the cache shared?\n\nNobody knows.",
    "roles/ops/ROLE.md": "---\nlens: Could an alert have caught it?\n---\n# ops\n\nRuns production.",
    "roles/ops/principles/pager.md": "# Answer the pager\n\nSee [it](../../../base/insights/pool.md).",
    "roles/ops/principles/client.md": "# A second with this id\n\nIt needs its own.",
    "roles/ops/skills/failover/SKILL.md": "# Fail over\n\nRun [the script](go.sh).",
    "roles/ops/skills/failover/go.sh": "echo failing over",
    "roles/web/ROLE.md": "# web\n\nServes pages.",
    "roles/web/insights/caching.md": "# Pages are cached\n\nFor an hour.",
    "drafts/batch.md": "---\npaths: [src/**]\n---\n# Batch the invoices\n\nOne query.",
    "drafts/release/SKILL.md": "# Cut a release\n\nTag it.",
    "drafts/release/notes.txt": "An attachment.",
    "drafts/pool-revision.md": "---\nrevises: pool\ntype: insight\n---\n# Pools run dry\n\nAt noon.",
    "archive/old.md": "---\narchived_from: base/principles\narchived_reason: Old\n---\n# Old\n\nPast.",
}
BESIDE = {
    "project/src/net.py": "class Client:\n    limit = 1\n",
    "project/src/a.py": "requests.get(a)\n",
    "project/src/b.py": "requests.get(b)\n",
    "project/AGENTS.md": "# Notes\n\nKeep functions short, and name them for what they give.\n",
    "project/.mcp.json": '{"mcpServers": {"other": {"command": "other"}}}\n',
    "before.py": "def load(path):\n    print(path)\n",
    "after.py": "def load(path):\n    logger.info(path)\n",
    "paper.md": "# A paper\n\nOn queues.\n",
    "rules/CLAUDE.md": "# Rules\n\n## Commits\n\nWrite why.\n\n## Reviews\n\nRead the tests first.\n",
    "team/base/principles/ask.md": "---\ndescription: Ask.\n---\n# Ask\n\n`roles/dba/insights/lag.md`.\n",
    "team/roles/dba/AGENTS.md": "# dba\n\nKeeps the ledger up.\n",
    "team/roles/dba/insights/lag.md": "# Lag follows vacuum\n\nSee `base/principles/ask.md`.\n",
    "team/roles/dba/skills/vacuum/SKILL.md": "# Vacuum\n\nRun `run.sh`.\n",
    "team/roles/dba/skills/vacuum/run.sh": "echo vacuuming\n",
    "remote/base/principles/org.md": "# Sign every release\n\nWith the shared key.\n",
}
PROPOSAL = {
    "title": "Close each connection of the client",
    "when": "Opening a connection",
    "do": "Use a with block",
    "dont": "Leave it open",
    "why": "Descriptors run out",
    "body": "A worker that left its connections open ran out of descriptors after a day under load, and "
    "then refused all requests until somebody noticed and restarted it by hand.",
    "sources": ["src/net.py#Client"],
}


def command(line: str) -> Callable[[], int]:
    return lambda: run(shlex.split(line))


def git(*args: str, cwd: Path | str = ".") -> str:
    return subprocess.run(["git", *args], cwd=cwd, check=True, capture_output=True, text=True).stdout


def commit(folder: Path | str) -> None:
    git("add", "-A", cwd=folder)
    git("commit", "-qm", "Change", cwd=folder)


def write(path: Path | str, text: str) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, "utf-8")


def propose() -> int:
    from lorebook.agents import tools

    return 2 * tools.call(Lorebook.open(), "propose", PROPOSAL, "agent")[1]


def decide() -> None:
    book = Lorebook.open()
    shown = {id: book.draft(id).digest for id in ("batch", "release", "pool-revision")}
    Path("../decided").write_bytes(pickle.dumps(book.decide(shown, True)))


def undo() -> int:
    from lorebook.errors import Conflict

    try:
        Lorebook.open().undo(pickle.loads(Path("../decided").read_bytes()))
    except Conflict:
        return 2
    return 0


def change_remote() -> None:
    write("../remote/base/principles/more.md", "# Rotate the key\n\nEach year.\n")
    commit("../remote")


def switch_entries() -> None:
    os.remove(".lorebook/base/principles/timeouts.md")
    os.rename(".lorebook/drafts/batch.md", ".lorebook/base/principles/batch.md")


class Scenario(NamedTuple):
    act: Callable[[], int]
    prepare: tuple[Callable[[], object], ...] = ()
    counts_twice: bool = False
    """Whether doing it again, once it is done, is meant to have an effect."""


def scenario(line: str, *prepare: str | Callable[[], object], counts_twice: bool = False) -> Scenario:
    steps = (command(each) if isinstance(each, str) else each for each in prepare)
    return Scenario(command(line), tuple(steps), counts_twice)


WIRE = "init --no-model --agent claude-code --agent codex"
PREFER = "learn Answer in short sentences"
MOUNT = "mount ../remote/.git --name org"
SCENARIOS = {
    "add": scenario("add 'Log in JSON' --body 'One line each.'"),
    "add-publish": scenario("add 'Log in JSON' --body 'One line each.' --publish"),
    "propose": Scenario(propose),
    "edit": scenario("edit timeouts --do 'Give each call a timeout'"),
    "comment": scenario("comment timeouts 'It held.'", counts_twice=True),
    "approve": scenario("approve batch", WIRE),
    "approve-two": scenario("approve batch release"),
    "approve-all": scenario("approve --all"),
    "approve-revision": scenario("approve pool-revision"),
    "approve-skill": scenario("approve release"),
    "reject": scenario("reject batch --reason 'Too slow'"),
    "reject-unreadable": scenario("reject bad", lambda: write(".lorebook/drafts/bad.md", "---\n[\n---\n# B")),
    "retire": scenario("retire timeouts --reason Past", WIRE),
    "restore": scenario("restore old"),
    "undo": Scenario(undo, (decide,)),
    "confirm": scenario("confirm client"),
    "move": scenario("move timeouts deadlines --role ops", "show timeouts"),
    "move-skill": scenario("move failover switch-over --role base"),
    "role-create": scenario("role create data --lens 'Is it indexed?'"),
    "role-split": scenario("role split ops oncall pager failover", "role use ops"),
    "role-merge": scenario("role merge ops web platform", "role use ops"),
    "question-close": scenario("question close shared --answer 'Each worker has a cache of its own.'"),
    "import-rules": scenario("import ../rules"),
    "import-library": scenario("import ../team"),
    "capture": scenario("capture ../paper.md --grade A"),
    "learn": scenario("learn --file src/x.py --before ../before.py --after ../after.py", counts_twice=True),
    "prefer": scenario(PREFER),
    "forget": scenario("corrections --forget answer-in-short-sentences", PREFER),
    "share": scenario("share answer-in-short-sentences", PREFER),
    "dream-fix": scenario("dream --fix", "retire pager"),
    "dream-dismiss": Scenario(
        lambda: run(["dream", "--dismiss", Path("../key").read_text()]),
        (lambda: write("../key", Lorebook.open().dream().findings[0].key),),
    ),
    "mount": scenario(MOUNT),
    "mount-update": scenario("mount --update", MOUNT, change_remote),
    "mount-remove": scenario("mount --remove org", MOUNT),
    "init": scenario(WIRE, lambda: shutil.rmtree(".lorebook")),
    "sync": scenario("sync", WIRE, switch_entries),
    "uninstall": scenario("uninstall", WIRE),
    "check-fix": scenario("check --fix"),
    "index": scenario("list"),
}


def in_child(work: Callable[[], object], kill_at: int = 0, kill_after: float = 0) -> int:
    """The exit code. A fork, because starting Python anew would take most of the time."""
    if (child := os.fork()) == 0:
        code = 3
        try:
            os.chdir(os.environ["PROJECT"])
            os.dup2(os.open(os.devnull, os.O_RDWR), 0)
            os.dup2(0, 1)
            os.dup2(os.open("../../errors", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
            if kill_at:
                arm(kill_at)
            result = work()
            code = result if isinstance(result, int) else 0
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stderr.flush()
            os._exit(code)
    if kill_after:
        time.sleep(kill_after)
        os.kill(child, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def arm(kill_at: int) -> None:
    steps, fsync, connect = itertools.count(1), os.fsync, sqlite3.connect

    def step(last_act: Callable[[], object] = lambda: None) -> None:
        if next(steps) == kill_at:
            try:
                last_act()
            finally:
                os.kill(os.getpid(), signal.SIGKILL)

    def audit(event: str, args: tuple) -> None:
        if event in ("os.mkdir", "os.remove") and args[-1] == -1:
            if os.path.lexists(args[0]) == (event == "os.remove"):  # or it would change nothing
                step()
        elif event in ("os.rename", "os.remove", "os.rmdir", "os.chmod", "os.truncate"):
            step()
        elif event == "open" and args[2] & os.O_CREAT:
            step()
            step(lambda: os.open(args[0], args[2], 0o644))  # opened, but not yet written

    def traced(*args: object, **options: object) -> sqlite3.Connection:
        db = connect(*args, **options)
        db.set_trace_callback(lambda sql: step() if re.match(statements, sql) and db.in_transaction else None)
        return db

    # Every command updates the index, so only the index's own scenario goes into its transactions.
    statements = (
        r"\s*(INSERT INTO (files|totals)|UPDATE|COMMIT)" if os.environ["SCENARIO"] == "index" else "$^"
    )
    os.fsync, sqlite3.connect = lambda descriptor: (step(), fsync(descriptor))[1], traced
    sys.addaudithook(audit)


class World:
    """A project, a home and a remote. Ids depend on where they are, so each trial restores them in place."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.live = folder, folder / "live"
        self.project = self.live / "project"
        os.environ |= {"LOREBOOK_HOME": str(self.live / "home"), "PROJECT": str(self.project)}
        os.environ |= {"GIT_CONFIG_GLOBAL": str(folder / "gitconfig"), "GIT_CONFIG_NOSYSTEM": "1"}
        write(folder / "gitconfig", "[user]\nname = Reviewer\nemail = reviewer@example.invalid\n")
        for name, text in BESIDE.items():
            write(self.live / name, text)
        (self.live / "team/roles/dba/skills/vacuum/run.sh").chmod(0o755)
        for name, text in LIBRARY.items():  # a mark at its very end shows that a file is whole
            mark = f"mark-{re.sub('[^a-z]', '', name).replace('draftspoolrevision', 'baseinsightspool')}-end"
            write(self.project / ".lorebook" / name, f"{text}\n\n{mark}\n")
        write(self.project / ".lorebook/config.toml", 'format = 1\nmodel = "none"\n')
        for each in (self.project, self.live / "remote"):
            git("init", "-q", "--template=", cwd=each)
            commit(each)
        self.save("start")

    def save(self, name: str) -> None:
        shutil.rmtree(self.folder / name, ignore_errors=True)
        shutil.copytree(self.live, self.folder / name)

    def restore(self, name: str) -> None:
        shutil.rmtree(self.live)
        shutil.copytree(self.folder / name, self.live)

    def must(self, work: Callable[[], object], codes: tuple[int, ...] = (0, 1)) -> int:
        code = in_child(work)
        assert code in codes, f"exit {code}: {(self.folder / 'errors').read_text()}"
        return code

    def files(self) -> dict[str, str]:
        """All that a user keeps, without what differs from run to run."""
        found = {}
        for top in (self.project, self.live / "home"):
            for path in top.rglob("*"):
                name = re.sub(r"copy-\w+", "copy", path.relative_to(self.live).as_posix())
                is_state = re.search(r"/\.git/(?!lorebook/config\.toml)|/write\.lock$", name)
                if path.is_file() and not is_state:
                    text = re.sub(VARYING, "", path.read_text("utf-8"))
                    found[name] = found.get(name, "") + text + " (runnable)" * os.access(path, os.X_OK)
        return found

    def answers(self) -> object:
        """What the next calls say."""

        def ask() -> None:
            with Lorebook.open() as book:
                said = book.project.initialised and {
                    "entries": book.list(),
                    "uses": {row.id: book.usage(row.id)["used"] for row in book.list()},
                    "recalled": [hit.id for hit in book.recall("timeouts pools invoices release")],
                    "problems": [each for each in book.problems() if "another file" not in each.reason],
                }
            write(self.folder / "answers", json.dumps(said or {"problems": []}))

        self.must(ask)
        return json.loads(re.sub(VARYING, "", (self.folder / "answers").read_text()))


def marks(files: dict[str, str]) -> Counter[str]:
    stored = (text for name, text in files.items() if "/.lorebook/" in name and not name.endswith(".tmp"))
    return Counter(re.findall(r"mark-\w+-end", " ".join(stored)))


def differences(found: dict[str, str], wanted: dict[str, str]) -> dict[str, object]:
    names = (name for name in found | wanted if found.get(name) != wanted.get(name))
    return {name: (found.get(name), wanted.get(name)) for name in names}


class Trial:
    """One scenario, with the states before it and after an undisturbed run."""

    def __init__(self, world: World, name: str) -> None:
        os.environ["SCENARIO"] = name
        self.world, self.scenario = world, SCENARIOS[name]
        world.restore("start")
        for step in self.scenario.prepare:
            world.must(step)
        world.save("ready")
        self.before, self.known_problems = world.files(), world.answers()["problems"]
        world.restore("ready")
        world.must(self.scenario.act)
        self.after, self.answers = world.files(), world.answers()
        assert name == "index" or self.after != self.before, f"{name} changes nothing"

    def kill(self, at: int) -> bool:
        """False if it has fewer steps than that."""
        world, before, after = self.world, self.before, self.after
        world.restore("ready")
        if in_child(self.scenario.act, at) != KILLED:
            return False
        left = world.files()
        least, most = marks(before) & marks(after), marks(before) | marks(after)
        assert least <= marks(left) <= most, f"lost {least - marks(left)}, doubled {marks(left) - most}"
        for name in before.keys() & after.keys():
            is_whole = "/.lorebook/" in name or left.get(name) in (before[name], after[name])
            assert is_whole or "/mounts/" in name, f"{name} is half written"
        problems = world.answers()["problems"]
        assert problems in ([], self.known_problems), problems
        if self.scenario.counts_twice and after.items() <= left.items():
            for line in ("comment none None", "corrections --forget none"):  # any write clears up
                world.must(command(line), (2,))
        elif world.must(self.scenario.act, (0, 1, 2)) == 2 and "project/.codex/config.toml" in after:
            world.must(command("sync"))  # refused as done already, so the rule files were not seen to
        assert world.files() == after, differences(world.files(), after)
        answers = world.answers()
        if os.environ["SCENARIO"] == "check-fix":  # a fix counts as a use only once it has been made
            answers["uses"] = self.answers["uses"]
        assert answers == self.answers, differences(answers, self.answers)
        return True


def kill_at_random(world: World, times: int, pick: random.Random) -> int:
    """SQLite's own writes are not seen by the audit hook. Gives the number that were killed in time."""
    world.restore("start")
    folder, kills = world.project / ".lorebook/base/insights", 0

    def rewrite(turn: int) -> None:
        for number in range(300):
            words = " ".join(f"w{pick.randrange(10**6)}" for _ in range(400))
            write(folder / f"n{number}.md", f"# Turn {turn}\n\n{WORDS[turn % 2]} {words}\n")

    def check(turn: int) -> None:
        book = Lorebook.open()
        for path in Path(".git/lorebook").glob("*.db"):
            with closing(sqlite3.connect(path)) as db:
                assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert sum(row.title == f"Turn {turn}" for row in book.list()) == 300
        assert len(book.recall(WORDS[turn % 2], 1000)) == 300
        assert not book.recall(WORDS[1 - turn % 2])

    rewrite(0)
    start = time.monotonic()
    world.must(command("show n1"))
    seconds = time.monotonic() - start
    for turn in range(1, times + 1):
        rewrite(turn)
        kills += in_child(command("show n1"), kill_after=pick.uniform(0.01, seconds)) == KILLED
        world.must(lambda turn=turn: check(turn))
    return kills


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS), metavar="SCENARIO")
    parser.add_argument("--sample", type=int, default=0, help="this many steps of each, not all")
    parser.add_argument("--random", type=int, default=40, help="kills at random times, while indexing")
    args, pick = parser.parse_args(), random.Random(0)
    for module in pkgutil.walk_packages(lorebook.__path__, "lorebook."):
        if not re.match(r"lorebook\.(__main__|web|vectors|agents\.mcp|recall\.semantic)", module.name):
            importlib.import_module(module.name)
    gc.freeze()
    total, faults = 0, 0
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder).resolve())
        for name in args.scenarios:
            trial, kills = Trial(world, name), 0
            at = 0
            while not args.sample or kills < args.sample:
                at += pick.randint(1, 12) if args.sample else 1
                try:
                    if not trial.kill(at):
                        break
                except AssertionError as fault:
                    faults += 1
                    print(f"FAULT {name}, step {at}: {fault}", flush=True)
                kills += 1
            total += kills
            print(f"{name:20}{kills:5} kills", flush=True)
        kills = kill_at_random(world, args.random, pick) if args.random else 0
        print(f"{'at random times':20}{kills:5} kills\n{total + kills} kills, {faults} faults")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
