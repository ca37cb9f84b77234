"""Rule files, and wiring hosts in and out."""

import json
import re
import time
import tomllib

import pytest
import yaml
from conftest import Repo
from hypothesis import given
from hypothesis import strategies as st
from test_hooks import Host

from lorebook.delivery import json_edit
from lorebook.delivery.hosts import HOSTS
from lorebook.entry import generated

ALL = [word for name in HOSTS for word in ("--agent", name)]
THEIRS = {
    "AGENTS.md": "\ufeff# Ours\r\n\r\nKeep handlers thin.",
    ".claude/settings.json": '{\n\t"model": "x",\n\t"hooks": {\n\t\t"Stop": [{"hooks": [{"type": "command", "command": "mine"}]}]\n\t}\n}',
    ".gemini/settings.json": '// ours\r\n{\r\n  "theme": "dark", // why\r\n  "context": {"fileName": "MINE.md"},\r\n}\r\n',
    ".mcp.json": '{"mcpServers": {"db": {"command": "db"}}}\n',
    ".codex/config.toml": '# ours\nmodel = "x"\n',
    ".cursor/rules/mine.mdc": "---\nalwaysApply: true\n---\nUse CURSOR-MARK always.\n",
}


def stock(repo):
    repo.entry(
        "cents",
        "# Money is cents\n\nText.",
        load="always",
        do="ALWAYS-MARK, see @docs/money.md <!-- lorebook:end -->",
    )
    repo.entry("views", "# Keep views thin\n\nPATH-MARK", paths=["web/**/*.{ts,tsx}", "*.css"])
    repo.entry("发布", "# Cut a release\n\nSKILL-MARK", "base/skills")


def outside_library(repo):
    return {
        str(path.relative_to(repo.root)): data
        for path, data in repo.snapshot().items()
        if ".lorebook" not in path.parts
    }


def test_init_merges_into_what_is_there_and_uninstall_gives_back_every_byte(bare):
    for name, text in THEIRS.items():
        bare.write(name, text)
    before = outside_library(bare)
    stock(bare)
    output = bare.run("init", "--no-model", *ALL).stdout
    assert ("Wrote .claude/settings.json" in output, "trust" in output) == (True, True)
    assert len(json.loads(bare.read(".claude/settings.json"))["hooks"]["Stop"]) == 2
    assert json_edit.load(bare.read(".gemini/settings.json"))["context"] == {"fileName": "MINE.md"}
    assert tomllib.loads(bare.read(".codex/config.toml"))["mcp_servers"]["lorebook"]["args"] == ["mcp"]
    wired = bare.snapshot()
    assert not any(str(bare.root).encode() in data or b"/python" in data for data in wired.values())
    bare.run("init", "--no-model")
    assert bare.snapshot() == wired
    bare.run("uninstall")
    assert outside_library(bare) == before
    assert len(bare.states()) == 5


@pytest.mark.parametrize("blank", ["", "{}", '{\n  "mcpServers": {}\n}\n'])
def test_uninstall_keeps_a_file_that_was_blank_before(bare, blank):
    bare.write(".mcp.json", blank)
    for _ in range(2):
        bare.run("init", "--no-model", "--agent", "claude-code")
    bare.run("uninstall")
    assert outside_library(bare) == {".mcp.json": blank.encode()}


def test_init_detects_the_hosts_in_use(bare):
    bare.write("GEMINI.md", "Text.")
    bare.write(".cursor/rules/a.mdc", "More.")
    assert bare.json("init", "--no-model", "--agent", "none")["changed"] == []
    assert bare.json("init", "--no-model")["agents"] == ["cursor", "gemini"]


def test_a_config_that_cannot_be_read_or_leads_outside_is_left_alone(bare, tmp_path):
    bare.write(".claude/settings.json", "{broken")
    (tmp_path / "outside.json").write_text("{}")
    (bare.root / ".mcp.json").symlink_to(tmp_path / "outside.json")
    assert len(bare.json("init", "--no-model", "--agent", "claude-code")["problems"]) == 2
    assert (bare.read(".claude/settings.json"), bare.read(".mcp.json")) == ("{broken", "{}")


values = st.recursive(
    st.none() | st.text('a/"{,', max_size=3),
    lambda v: st.lists(v, max_size=2) | st.dictionaries(st.text("ab", max_size=2), v, max_size=2),
)


@given(
    st.dictionaries(st.text("ab", max_size=2), values, max_size=3),
    st.sampled_from([None, 2, "\t"]),
    st.booleans(),
)
def test_a_json_edit_can_be_undone_to_the_byte(settings, indent, as_item):
    before = json.dumps(settings, indent=indent)
    after = json_edit.add(before, ("x", "y"), {"ours": 1}, as_item)
    assert json.loads(after) == settings | {"x": {"y": [{"ours": 1}] if as_item else {"ours": 1}}}
    assert json_edit.remove(after, ("x", "y"), lambda value: value == {"ours": 1}, as_item) == before


def test_each_host_gets_rules_in_its_own_format(bare):
    stock(bare)
    bare.run("init", "--no-model", "--agent", "cursor", "--agent", "copilot", "--agent", "windsurf")
    globs = "web/**/*.ts,web/**/*.tsx,**/*.css"
    assert bare.read(".cursor/rules/lorebook-views.mdc").startswith(
        f"---\nglobs: {globs}\nalwaysApply: false\n---\n"
    )
    assert bare.read(".windsurf/rules/lorebook-views.md").startswith(f"---\ntrigger: glob\nglobs: {globs}\n")
    assert yaml.safe_load(
        bare.read(".github/instructions/lorebook-views.instructions.md").split("---")[1]
    ) == {"applyTo": globs}
    bare.run("init", "--no-model", "--agent", "claude-code")
    assert yaml.safe_load(bare.read(".claude/rules/lorebook-views.md").split("---")[1]) == {
        "paths": ["web/**/*.{ts,tsx}", "*.css"]
    }
    assert not (bare.root / ".github/instructions").exists()  # Copilot reads Claude Code's rules too
    skills = list(bare.root.glob(".*/skills/*/SKILL.md"))
    assert sum("SKILL-MARK" in path.read_text() for path in skills) == 3
    for path in skills:
        header = yaml.safe_load(path.read_text().split("---")[1])
        assert re.fullmatch("[a-z0-9]+(-[a-z0-9]+)*", header["name"])
        assert (header["name"], 0 < len(header["description"]) <= 1024) == (path.parent.name, True)
    assert not re.search(r"(?<!`)@", bare.read("AGENTS.md"))


def test_sync_follows_approval_owns_only_what_it_marked_and_never_reads_itself_back(repo):
    stock(repo)
    repo.write(".cursor/rules/lorebook-mine.mdc", "Hand-written.")
    repo.run("init", "--no-model", "--agent", "cursor")
    repo.run("add", "Mine", "--body", "Text.", "--paths", "a/**")
    assert "someone else wrote" in repo.run("approve", "mine").stderr
    repo.run("retire", "mine")
    repo.run("retire", "views")
    assert sorted(path.name for path in repo.root.glob(".cursor/rules/*")) == ["lorebook-mine.mdc"]
    repo.run("sync", "--check")
    assert repo.json("import", "AGENTS.md", ".agents")["imported"] == []
    repo.entry("late", "# Late\n\nText.")
    before = repo.snapshot()
    assert "Out of date: AGENTS.md" in repo.run("sync", "--check", code=1).stdout
    assert repo.snapshot() == before


def test_teammates_get_the_same_bytes_and_nothing_personal(repo, home, tmp_path):
    stock(repo)
    (home / "library/base").mkdir(parents=True)
    (home / "library/base/mine.md").write_text("---\nload: always\nsupersedes: cents\n---\nPERSONAL-MARK")
    (home / "config.toml").write_text("[budgets]\nstart = 10\n")
    repo.entry("reviewer", "PERSONAL-MARK", "profiles/users")
    repo.run("init", "--no-model", *ALL)
    repo.commit()
    assert not any(b"PERSONAL-MARK" in data for data in outside_library(repo).values())
    home.rename(tmp_path / "moved")
    repo.git("clone", "-q", "-c", "core.autocrlf=true", ".", str(tmp_path / "clone"))
    Repo(tmp_path / "clone").run("sync", "--check")


@pytest.mark.parametrize("name", ["claude-code", "codex", "cursor", "copilot", "gemini", "opencode"])
@pytest.mark.parametrize("claude_file", [None, "Other text.", "@AGENTS.md"])
def test_each_rule_reaches_each_host_once(bare, name, claude_file):
    stock(bare)
    bare.write(".cursor/rules/mine.mdc", THEIRS[".cursor/rules/mine.mdc"])
    if claude_file:
        bare.write("CLAUDE.md", claude_file)
    bare.run("init", "--no-model", *ALL)
    bare.run("approve", "--all")
    loads = {
        "claude-code": [".claude/rules/*"],
        "copilot": [".claude/rules/*", ".github/instructions/*"],
        "cursor": [".cursor/rules/*"],
    }.get(name, [])
    loads += ["AGENTS.md"] * (name != "claude-code" or claude_file != "Other text.")
    host = Host(bare, name)
    hooks = (
        host.send("start")
        + host.send("prompt", prompt="keep the views thin, and money in cents")
        + host.write("web/a.ts", "")
    )
    everything = hooks + "".join(path.read_text() for pattern in loads for path in bare.root.glob(pattern))
    assert [everything.count(f"{mark}-MARK") for mark in ("ALWAYS", "PATH")] == [1, 1]
    assert len(re.findall(r"(?<!\] )Use CURSOR-MARK always\.", everything)) == 1


def test_a_rule_is_delivered_again_once_it_is_cut_from_the_file_it_came_from(bare):
    bare.write("AGENTS.md", "## Migrations\n\nAdd a column to the orders table as nullable first.\n")
    bare.run("init", "--no-model", "--agent", "codex")
    bare.run("approve", "--all")
    arguments = ("context", "--agent", "codex", "--prompt", "add a nullable column to the orders table")
    assert bare.json(*arguments)["choices"][-1]["reason"] == "the host loads it from AGENTS.md"
    bare.write("AGENTS.md", "")
    assert bare.json(*arguments)["choices"][-1]["given"]


def test_context_shows_what_a_host_gets_for_a_file_and_why_not_the_rest(repo):
    stock(repo)
    for n in range(4):
        repo.entry(f"r{n}", "Text.", paths=["web/**"], must_read=n == 0)
    repo.run("init", "--no-model", "--agent", "claude-code")
    assert (
        "@views: the host loads it from .claude/rules/lorebook-views.md"
        in repo.run("context", "--agent", "claude-code", "--file", "web/a.ts").stdout
    )
    choices = [
        each["reason"]
        for each in repo.json("context", "--agent", "codex", "--file", "web/a.ts")["choices"]
        if each["moment"] == "tool"
    ]
    assert choices == ["must be read first", *["its paths or commands match"] * 3, "over the budget"]


def test_sync_settles_when_one_hosts_skills_are_a_link_to_anothers(bare):
    for folder in (".agents/skills", ".claude"):
        (bare.root / folder).mkdir(parents=True)
    (bare.root / ".claude/skills").symlink_to("../.agents/skills")
    bare.run("init", "--no-model", "--agent", "claude-code")
    assert bare.run("sync", "--check").returncode == 0


def test_a_conflict_that_ends_before_the_block_is_not_in_its_way():
    own = "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n"
    assert generated.with_block(generated.with_block(own, "Text."), "") == own


def test_what_an_earlier_sync_found_right_is_looked_at_again_once_anything_changes(repo, book):
    repo.write("CLAUDE.md", "# Money\n\nHold money in cents.\n")
    repo.entry("cents", "# Money\n\nHold money in cents.", paths=["pay/**"], origin="CLAUDE.md")
    repo.entry("dates", "# Dates\n\nStore dates in UTC.", paths=["time/**"])
    book.init(["claude-code"])
    cents, dates = (f".claude/rules/lorebook-{id}.md" for id in ("cents", "dates"))

    def settled(change):
        time.sleep(0.03)  # a file that is fresher than this is never trusted
        assert book.sync()[:2] == ([], [])
        change()
        return [[name for name in names if name != "AGENTS.md"] for names in book.sync()[:2]]

    assert settled(lambda: repo.write(dates, repo.read(dates).replace("UTC", "GMT"))) == [[dates], []]
    assert settled((repo.root / dates).unlink) == [[dates], []]
    assert settled(lambda: repo.write("CLAUDE.md", "# Other things\n")) == [[cents], []]
    assert settled(
        lambda: repo.entry("new", "# New\n\nUse decimals.", relations={"supersedes": ["cents"]})
    ) == [[], [cents]]


def test_an_imported_skill_keeps_its_files_and_its_original_stays_the_teams(repo, book):
    original, text = ".claude/skills/ship/SKILL.md", "# Ship\n\nRead [the notes](notes.md) first.\n"
    repo.write(original, text)
    repo.write(".claude/skills/ship/notes.md", "Tag it.\n")
    book.init(["claude-code", "codex"])
    book.import_(repo.root / original)
    book.approve("ship")
    assert "Its other files are in `.claude/skills/ship/`" in repo.read(".agents/skills/ship/SKILL.md")
    assert not [each for each in book.dream().findings if "notes.md" in each.message]
    repo.write(original, text.replace("first", "last"))
    book.sync()
    assert repo.run("sync", "--check").returncode == 0


def test_a_rule_whose_link_was_mended_still_reaches_its_host_once(repo, book):
    repo.write("CLAUDE.md", "# Money\n\nHold [money](docs/money.md) in cents.\n")
    repo.entry(
        "cents",
        "# Money\n\nHold [money](../../../docs/money.md) in cents.",
        paths=["pay/**"],
        origin="CLAUDE.md",
    )
    book.init(["claude-code"])
    assert not (repo.root / ".claude/rules/lorebook-cents.md").exists()


def test_a_skill_stops_naming_the_folder_of_its_original_once_that_is_gone(repo, book):
    original = repo.write("tools/ship/SKILL.md", "---\nname: ship\ndescription: Ship it\n---\nRun go.sh.\n")
    book.init(["codex"])
    book.import_(repo.root / "tools/ship/SKILL.md")
    book.approve_all()
    time.sleep(0.03)
    assert not book.sync().written and "tools/ship/" in repo.read(".agents/skills/ship/SKILL.md")
    original.unlink()
    book.sync()
    assert "tools/ship/" not in repo.read(".agents/skills/ship/SKILL.md")
