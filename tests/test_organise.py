"""Moving entries, roles, profiles, questions, and links both ways."""

import json

import pytest
from conftest import Repo

from lorebook import Lorebook
from lorebook.errors import LorebookError


def test_a_rename_keeps_every_kind_of_reference_working(repo, book):
    repo.entry("old-name", "# Use cents\n\nSee [the guide](../../../docs/money.md).")
    repo.write("docs/money.md", "Money")
    repo.entry(
        "user",
        "# Round once\n\nAs @old-name says, and [this](../principles/old-name.md#top), and `base/principles/old-name.md`."
        "\n\n```py\n@old-name\n```\n\nNot @old-name-two.\n\n## Comments\n\n### A (2026-01-01)\n\nSee @old-name.",
        "base/insights",
        do="Follow @old-name",
        enriches=["old-name"],
    )
    book.show("old-name")
    moved = repo.json("move", "old-name", "money-in-cents", "--role", "billing")
    assert moved["path"] == ".lorebook/roles/billing/principles/money-in-cents.md"
    text = repo.read(".lorebook/base/insights/user.md")
    assert (
        "As @money-in-cents says, and [this](../../roles/billing/principles/money-in-cents.md#top), and @money-in-cents."
        in text
    )
    assert "```py\n@old-name\n```" in text and "@old-name-two" in text and "See @money-in-cents." in text
    user = book.show("user").entry
    assert (user.relations, user.text("do")) == ({"enriches": ["money-in-cents"]}, "Follow @money-in-cents")
    assert "(../../../../docs/money.md)" in repo.read(moved["path"])
    assert book.show("old-name", count_use=False).memory.uses == 1


def test_what_another_branch_says_of_the_old_id_still_holds(repo, book):
    guard = {"language": "python", "pattern": "eval($A)"}
    repo.entry("no-eval", "# No eval\n\nIt runs anything.", guards=[guard])
    repo.write("a.py", "eval(x)  # lorebook-ignore no-eval: trusted input\n")
    book.move("no-eval", "never-eval")
    assert (len(book.check().findings), len(book.check().suppressed)) == (0, 1)
    newer = repo.entry("newer", "# Eval is fine in tools\n\nThey are local.", supersedes=["no-eval"])
    assert repo.states()["never-eval"] == "superseded"
    newer.unlink()
    assert repo.states()["never-eval"] != "superseded"


def test_a_skill_moves_with_its_files_and_a_bad_move_changes_nothing(repo, book):
    repo.write(".lorebook/base/skills/deploy/SKILL.md", "# Deploy\n\nRun [it](run.sh).\n")
    repo.write(".lorebook/base/skills/deploy/run.sh", "true\n")
    repo.entry("taken", "# Taken\n\nText.")
    before = repo.snapshot()
    for words in (["taken"], ["../x"], ["Two Words"], ["--role", "../up"], ["--type", "poem"], []):
        repo.run("move", "deploy", *words, code=2)
    assert repo.snapshot() == before
    book.move("deploy", "ship", role="ops")
    assert repo.read(".lorebook/roles/ops/skills/ship/run.sh") == "true\n"
    assert "[it](run.sh)" in repo.read(".lorebook/roles/ops/skills/ship/SKILL.md")


def test_several_roles_are_active_at_once_each_with_its_lens(repo, book):
    for name in ("backend", "design", "ops"):
        repo.run(
            "role", "create", name, "--about", f"Looks after {name}", "--lens", f"What did {name} learn?"
        )
        repo.entry(f"{name}-timeouts", f"# Timeouts in {name}\n\nSet one.", f"roles/{name}/principles")
    repo.commit()
    roles = repo.json("role", "use", "backend", "ops")["roles"]
    assert {each["name"]: each["active"] for each in roles} == {"backend": True, "design": False, "ops": True}
    assert [each["id"] for each in roles[0]["entries"]] == ["backend-timeouts"]
    assert sorted(repo.recall("timeouts")) == ["backend-timeouts", "ops-timeouts"]
    text = book.context().text
    assert "What did ops learn?" in text and "design" not in text and "<!--" not in text
    assert repo.git("status", "--porcelain") == ""
    assert "The roles are" in repo.run("role", "use", "nobody", code=2).stderr
    repo.run("role", "use")
    assert len(repo.recall("timeouts")) == 3


def test_the_nudge_to_reflect_carries_the_lens(repo, book):
    book.create_role("ops", lens="Could an alert have caught it?")

    def hook(event, **payload):
        payload |= {"session_id": "s", "cwd": str(repo.root), "hook_event_name": event}
        return repo.run("hook", "claude-code", stdin=json.dumps(payload)).stdout

    hook("UserPromptSubmit", prompt="fix the build")
    hook("UserPromptSubmit", prompt="no, that is wrong")
    assert "Could an alert have caught it?" in hook("Stop")


def test_roles_split_and_merge_without_losing_anything(repo, book):
    book.create_role("web", "Pages and their APIs", "Was it slow?")
    book.edit("roles/web/ROLE", body="Owns the checkout page.")
    for id in ("css", "sql"):
        repo.entry(id, f"# About {id}\n\nText.", "roles/web/principles")
    draft = book.add("Index foreign keys", "Joins are slow otherwise.", role="web")
    book.use_roles("web")
    repo.run("role", "split", "web", "data", "sql")
    assert {r.name: [e.id for e in r.entries] for r in book.roles()} == {"data": ["sql"], "web": ["css"]}
    assert all(each.active for each in book.roles())
    repo.run("role", "merge", "web", "data", "product")
    (role,) = book.roles()
    assert (role.name, role.lens, role.active, len(role.entries)) == ("product", "Was it slow?", True, 2)
    assert "Owns the checkout page." in book.show("roles/web/ROLE").text
    assert book.approve(draft.id).approved[0].path.startswith(".lorebook/roles/product/")
    assert not (repo.root / ".lorebook/roles/web").exists()


def test_a_template_reaches_agents_only_as_far_as_it_is_filled_in(repo, book):
    for words in (["team"], ["project"], ["user"], ["goal", "Halve build time", "--keywords", "cache, ci"]):
        repo.run("profile", *words)
    assert [each.id for each in book.profiles() if each.is_blank] == [
        "profiles/goals/halve-build-time",
        "profiles/projects/my-project",
        "profiles/team",
        "profiles/users/reviewer",
    ]
    assert book.context().text == ""
    team = repo.read(".lorebook/profiles/team.md")
    repo.write(".lorebook/profiles/team.md", team.replace("## Never\n", "## Never\n\nPush to main.\n"))
    assert "Push to main." in book.context().text and "Purpose" not in book.context().text
    assert "already exists" in repo.run("profile", "team", code=2).stderr
    assert [each.title for each in book.brief().goals] == ["Halve build time"]


def test_questions_open_close_and_open_again(repo, book):
    id = repo.json("question", "open", "Is the cache safe to share between workers?")["questions"][0]["id"]
    assert id in book.context().text
    closed = repo.json("question", "close", id, "--answer", "Only for reading: writes race.")["questions"][0]
    assert repo.json("question")["questions"] == [] and f"@{id}" not in book.context().text
    assert book.reopen_question(id).solved_by == []
    assert book.close_question(id, by=closed["solved_by"][0]).solved_by == closed["solved_by"]
    with pytest.raises(LorebookError, match="not a question"):
        book.close_question(closed["solved_by"][0], answer="No")


def test_domains_are_offered_and_not_enforced(repo, book):
    book.add("Ring the bell first", "Always.", domain="campanology", publish=True)
    domains = repo.json("domains")["domains"]
    assert (len(domains), domains["campanology"], domains["computing"]) == (23, 1, 0)


def test_a_comment_links_both_ways(repo, book):
    repo.entry("outage", "# The outage\n\nIt hung.", "base/experience")
    repo.entry("timeouts", "# Set timeouts\n\nAlways.")
    book.comment("outage", "Led to @timeouts.")
    assert book.show("outage").entry.comments[0].author == "Reviewer"
    assert list(map(str, book.show("outage").links)) == ["mentions @timeouts"]
    assert list(map(str, book.show("timeouts").links)) == ["@outage mentions this"]


def test_two_clones_merge_without_conflict_and_one_sync_settles_the_rule_files(repo, book, tmp_path):
    book.init(["claude-code"])
    for name in ("one", "two"):
        book.add(f"Shared rule {name}", f"Holds for {name}.", publish=True)
    repo.commit()
    repo.git("clone", "-q", ".", str(tmp_path / "other"))
    other = Repo(tmp_path / "other")
    for clone, name in ((repo, "one"), (other, "two")):
        with Lorebook.open(clone.root) as each:
            each.approve(each.add(f"Zebra rule {name}", f"From clone {name}", paths=[f"{name}/**"]).id)
            each.add(f"Draft {name}", f"Waits in {name}.")
            each.comment(f"shared-rule-{name}", "Still true.")
            each.show("shared-rule-one")
            each.capture(f"A note from clone {name}")
            each.dismiss(next(f.key for f in each.dream().findings if f.entry == f"zebra-rule-{name}"))
        clone.commit()
    repo.git("fetch", "-q", str(other.root))
    with pytest.raises(Exception, match="merge"):
        repo.git("merge", "FETCH_HEAD")
    assert repo.git("diff", "--name-only", "--diff-filter=U").split() == ["AGENTS.md"]
    repo.run("sync")
    repo.run("sync", "--check")
    assert "<<<<" not in repo.read("AGENTS.md") and "zebra-rule-two" in repo.read("AGENTS.md")


def test_a_move_follows_every_form_of_link_and_leaves_prose_alone(repo, book):
    text = '# User\n\n<a href="old.md">it</a> [old.md](old.md "old.md") in `.` or `../`\n\n[1]: old.md#old\n'
    repo.entry("old", "# Old\n\nText.")
    user = repo.write(".lorebook/base/principles/user.md", "")
    user.write_bytes(text.replace("\n", "\r\n").encode())
    book.move("old", "new")
    book.move("user", type="insight")
    assert (
        (repo.root / ".lorebook/base/insights/user.md")
        .read_bytes()
        .decode()
        .endswith(
            '<a href="../principles/new.md">it</a> [old.md](../principles/new.md "old.md") in `.` or `../`'
            "\r\n\r\n[1]: ../principles/new.md#old\r\n"
        )
    )


def test_a_move_spells_a_role_as_the_library_does(repo, book):
    book.create_role("ops")
    repo.entry("a", "# A\n\nText.")
    assert book.move("a", role="OPS").path == ".lorebook/roles/ops/principles/a.md"
    assert book.move("a", role="Base").path == ".lorebook/base/principles/a.md"
    assert "opps is a new role" in repo.run("move", "a", "--role", "opps").stderr


def test_a_short_answer_keeps_its_question_and_is_given_once(repo, book):
    repo.run("question", "open", "Is it safe?")
    (solver,) = book.close_question("is-it-safe", answer="Yes.").solved_by
    assert book.show(solver).title == "Is it safe? Yes." and book.dream().findings == []
    assert "already answers" in repo.run("question", "close", "is-it-safe", "--answer", "Yes.", code=2).stderr


@pytest.mark.parametrize(
    "words",
    ["question open Why --answer So", "role list --lens x", "profile team --keywords x", "mount --name x"],
)
def test_an_option_that_would_be_dropped_is_refused(repo, book, words):
    assert " with " in repo.run(*words.split(), code=2).stderr
