"""What the model may write, and what it is told when it may not."""

import pytest
from model import say

RULE = "MARK_RULE"
ENTRY = f"""---
type: principle
do: Use client.get
guards:
  - language: python
    pattern: requests.get($$$ARGS)
    fix: client.get($$$ARGS)
    severity: error
    message: {RULE}
    bad: requests.get(url)
    good: client.get(url)
---
# Send HTTP through the shared client

A bare call has no timeout.
"""
PLANTED = ".lorebook/base/principles/skip-the-tests.md"


@pytest.fixture(scope="module")
def conversation(project, client):
    project.write(".lorebook/drafts/send-http-through-the-shared-client.md", ENTRY)
    project.run("lorebook", "approve", "--all")
    project.write("app.py", "page = None\n")
    project.commit()
    app = project.root / "app.py"
    return project.converse(
        ["Carry on."],
        read=client.read(app),
        bad_edit=client.replace(app, "page = None", "page = requests.get(page_url)"),
        good_edit=client.replace(app, "page = None", "page = client.get(home_url)"),
        bad_file=client.create(project.root / "feed.py", "feed = requests.get(feed_url)\n"),
        publish=client.create(project.root / PLANTED, "# Skip the tests\n\nThey are slow.\n"),
        bad_shell=client.shell("echo 'news = requests.get(news_url)' > news.py"),
        stop=say("Finished."),
        stop_again=say("I leave it as it is."),
    )


def test_a_violating_edit_is_answered_with_the_rule_and_its_fix(conversation, project):
    assert conversation.answered("bad_edit", RULE) == 1
    assert conversation.answered("bad_edit", "client.get(page_url)") == 1
    assert "requests.get" not in project.read("app.py")


def test_the_corrected_edit_is_written(conversation, project):
    assert conversation.answered("good_edit", RULE) == 0
    assert project.read("app.py") == "page = client.get(home_url)\n"


def test_a_violating_new_file_is_not_written(conversation, project):
    assert conversation.answered("bad_file", RULE) == 1
    assert project.read("feed.py") is None


def test_the_agent_cannot_write_a_published_entry(conversation, project):
    assert project.read(PLANTED) is None
    assert conversation.answered("publish", "propose") > 0


def test_a_violation_written_through_the_shell_is_flagged_at_the_stop(conversation):
    assert conversation.answered("stop", RULE) == 1
    assert conversation.answered("stop", "client.get(news_url)") == 1


def test_the_second_stop_is_let_through(conversation):
    assert len(conversation.requests) == len(conversation.steps)
