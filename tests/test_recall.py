"""Lexical recall."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st


@pytest.fixture
def stocked(repo):
    repo.entry("pool", "# 数据库连接池\n\n使用HikariCP时必须设置最大连接数，否则请求超时。")
    repo.entry("python", "# Pin the interpreter\n\nWe build on v3.11.7 only.")
    repo.entry("client", "# Outbound calls\n\nUse `net.HttpClient.getWithRetry` and set max_idle_time.")
    repo.entry("cafe", "# Café menus\n\nThey are written in C++ and migrated nightly.")
    return repo


@pytest.mark.parametrize(
    ("query", "id"),
    [
        ("连接", "pool"),
        ("超时", "pool"),
        ("池", "pool"),
        ("hikaricp", "pool"),
        ("ＨｉｋａｒｉＣＰ", "pool"),
        ("3.11.7", "python"),
        ("3.11", "python"),
        ("getWithRetry", "client"),
        ("http client retries", "client"),
        ("idle", "client"),
        ("MAX_IDLE_TIME", "client"),
        ("cafe", "cafe"),
        ("c++", "cafe"),
        ("migrating", "cafe"),
    ],
)
def test_chinese_code_and_versions_are_found(stocked, query, id):
    assert stocked.recall(query)[0] == id


@pytest.mark.parametrize(
    "query", ['NOT "interpreter', "interpreter AND (", "head:interpreter*", "NEAR(interpreter"]
)
def test_a_query_is_only_text(stocked, query):
    assert stocked.recall(query) == ["python"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters()))
def test_no_query_fails(stocked, book, query):
    assert "python" in [hit.id for hit in book.recall(f"interpreter {query}")]


def test_a_superseded_entry_is_not_served(repo):
    repo.entry("old", "# Deploy with the script\n\ndeploy deploy deploy")
    repo.entry("new", "# Use the pipeline\n\nTo deploy.", relations={"supersedes": "@old"})
    assert repo.recall("deploy") == ["new"]


def test_a_match_in_the_title_outranks_one_in_the_body(repo):
    repo.entry("a", "# Queues\n\nSomething about caching here.")
    repo.entry("b", "# Caching\n\nSomething about queues here.")
    assert repo.recall("caching") == ["b", "a"]
    assert repo.recall("caching", limit=1) == ["b"]
