"""What reaches the model as it uses its tools."""

import pytest
from model import say

SCOPED, REMEDY, ASKED_FOR = "MARK_SCOPED", "MARK_REMEDY", "MARK_ASKED_FOR"


@pytest.fixture(scope="module")
def conversation(project, client):
    project.publish(
        "Give each migration a way back",
        body="A release cannot be undone once it holds a migration that only goes up.",
        do=f"End the file with {SCOPED}",
        paths="migrations/**",
    )
    project.publish(
        "Clear the stale bundle lock",
        body="An interrupted build leaves its lock behind.",
        do=f"Run {REMEDY}",
        triggers="EBUNDLE lock is held by another process",
    )
    project.publish(
        "Rotate signing keys with an overlap",
        body="Tokens signed with the old key stay in use for an hour.",
        do=f"Follow {ASKED_FOR}",
    )
    project.write("make.sh", "echo 'error: EBUNDLE lock is held by another process' >&2\nexit 3\n")
    project.commit()
    return project.converse(
        ["Carry on."],
        elsewhere=client.create(project.root / "notes.txt", "Nothing yet.\n"),
        create=client.create(project.root / "migrations/001.sql", "select 1;\n"),
        create_another=client.create(project.root / "migrations/002.sql", "select 2;\n"),
        fail=client.shell("sh make.sh"),
        fail_again=client.shell("sh make.sh"),
        recall=client.recall("rotate signing keys"),
        end=say("Finished."),
    )


def test_a_scoped_entry_arrives_once_when_a_matching_file_is_created(conversation, project):
    assert conversation.before("create", SCOPED) == 0
    assert conversation.answered("create", SCOPED) == 1
    assert conversation.before("end", SCOPED) == 1
    assert project.read("migrations/001.sql") == "select 1;\n"


def test_a_failing_command_brings_its_remedy_once(conversation):
    assert conversation.before("fail", REMEDY) == 0
    assert conversation.answered("fail", REMEDY) == 1
    assert conversation.before("end", REMEDY) == 1


def test_the_recall_tool_answers(conversation):
    assert conversation.answered("recall", ASKED_FOR) == 1
