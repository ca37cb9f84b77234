"""The text at the start of a conversation."""

import pytest


@pytest.fixture
def layered(repo):
    repo.entry("team", "# Team\n\nWe ship daily.", "profiles")
    repo.entry("reviewer", "# Me\n\nShort answers.", "profiles/users")
    repo.entry("other", "# Them\n\nLong answers.", "profiles/users")
    repo.entry("cents", "# Money is cents\n\nText.", load="always", do="Use int")
    repo.entry("queues", "# Drain queues first\n\nText.", "roles/ops/skills")
    repo.entry("colours", "# Use the palette\n\nText.", "roles/design/skills")
    repo.entry("monday", "# What happened on Monday\n\nText.", "base/experience")
    repo.entry("unseen", "# A draft\n\nText.", "drafts", load="always")
    return repo


def test_layers_come_in_order_with_stable_parts_first(layered, book):
    context = book.context(roles=["ops"])
    assert context.shown == ["profiles/team", "cents", "queues", "profiles/users/reviewer"]
    assert "Do: Use int" in context.text
    assert context.left_out == 0


def test_the_text_is_the_same_whatever_is_used(layered, book):
    before = layered.run("context").stdout
    for _ in range(4):
        book.show("queues")
    assert layered.run("context").stdout == before


@pytest.mark.parametrize("budget", [120, 300, 1200])
def test_a_budget_holds_and_counts_what_it_leaves_out(layered, book, budget):
    for n in range(300):
        layered.entry(f"rule-{n}", f"# 规则 number {n}\n\nText.")
    context = book.context(budget=budget)
    assert context.tokens <= budget
    assert "cents" in context.shown
    assert len(context.shown) + context.left_out == 305
    assert f"{context.left_out} more" in context.text


def test_the_budget_and_roles_come_from_the_config(layered, book):
    layered.write(
        ".lorebook/config.toml", '\ufeffformat = 1\r\nroles = "design"\r\n[budgets]\r\nstart = 500\r\n'
    )
    assert book.context().budget == 500
    assert "queues" not in book.context().shown
