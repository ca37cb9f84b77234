"""What reaches the model at the start and with each prompt, over three turns."""

import pytest
from model import say

LESSON, ALWAYS = "MARK_LESSON", "MARK_ALWAYS"


@pytest.fixture(scope="module")
def conversation(project):
    project.publish(
        "Retry a deadlocked invoice transaction",
        body="Two workers that lock invoice rows in opposite order deadlock, and Postgres aborts one.",
        do=f"Wrap the transaction in {LESSON}",
        triggers="deadlock detected",
    )
    project.publish(
        "Keep money in whole cents",
        body="Sums of floats drift by a cent.",
        do=f"Use the type {ALWAYS}",
        set="load=always",
    )
    project.commit()
    prompts = [
        "Suggest a colour for the logo on the landing page.",
        "The invoice transaction fails with deadlock detected. Why?",
        "The invoice transaction still fails with deadlock detected.",
    ]
    return project.converse(prompts, unrelated=say("Blue."), matching=say("Locks."), repeated=say("Retry."))


def test_an_unrelated_prompt_brings_no_lesson(conversation):
    assert conversation.before("unrelated", LESSON) == 0


def test_a_matching_prompt_brings_the_lesson_once(conversation):
    assert conversation.before("matching", LESSON) == 1


def test_a_later_turn_does_not_repeat_the_lesson(conversation):
    assert conversation.before("repeated", LESSON) == 1


def test_an_always_on_rule_is_in_every_request_once(conversation):
    assert conversation.counts(ALWAYS) == [1, 1, 1]
