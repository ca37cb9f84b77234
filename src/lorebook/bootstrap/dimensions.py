"""The sides of a repository that have rules of their own, and the words by which each is recognised."""

import re
from typing import NamedTuple

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


class Dimension(NamedTuple):
    name: str
    question: str
    words: str
    """Words within identifiers and paths, in the singular."""
    places: str = ""
    """Further words that count in a path or an entry's title, but are too common in code."""


_TABLE = (
    Dimension(
        "architecture",
        "What must new code go through or register with, and which parts must not import which?",
        "",
        places="architecture layer layering boundary registry plugin",
    ),
    Dimension(
        "errors",
        "Which error types are raised, where are they wrapped or shown, and what must never be swallowed?",
        "error exception errorf panic rescue throwable failure fault recover unwrap",
    ),
    Dimension(
        "testing",
        "Which helpers and fixtures must a test use, what is never mocked, and what has made tests flaky?",
        "fixture mock stub fake harness tester helper factory teardown",
        places="test flaky snapshot",
    ),
    Dimension(
        "networking",
        "Which client or handler does traffic go through, and how are timeouts, retries and limits set?",
        "http socket websocket grpc rpc dial retry backoff proxy tcp udp dns axios xhr keepalive",
        places="client server transport network networking net request route router middleware",
    ),
    Dimension(
        "security",
        "Where are callers authorised, input checked and secrets kept, and what must never skip that?",
        "auth authenticate authentication authorize authorization oauth jwt password credential secret csrf"
        " sanitize sanitizer encrypt encrypted encryption decrypt cipher crypto tls ssl certificate cert hmac"
        " xss nonce permission",
        places="security login acl",
    ),
    Dimension(
        "storage",
        "How is stored data read, written and migrated, and what must be atomic or stay compatible?",
        "sql sqlite postgres mysql mongo redis database db txn transaction rollback migration migrate orm"
        " storage persist persistence fsync idb dao",
        places="store repository schema",
    ),
    Dimension(
        "concurrency",
        "What is shared, which lock or queue protects it, and how is work cancelled and shut down?",
        "mutex mutexes rlock semaphore thread goroutine concurrent concurrency synchronized volatile"
        " executor worker deadlock asyncio coroutine chan spawn tokio",
        places="lock pool queue scheduler race parallel atomic async",
    ),
    Dimension(
        "formats",
        "How is data parsed and serialised, and what must stay readable by other versions?",
        "serialize serializer serialization deserialize deserializer deserialization marshal unmarshal"
        " marshaler unmarshaler serde codec encoder decoder protobuf parser lexer",
        places="parse encoding json yaml xml",
    ),
    Dimension(
        "configuration",
        "How is a setting added, read, defaulted and checked, and what must not read the environment?",
        "config configuration setting env getenv environ dotenv preference",
        places="option flag",
    ),
    Dimension(
        "observability",
        "How does code log and measure, with which fields, and what must never be logged?",
        "logger logging metric tracer tracing telemetry prometheus otel sentry analytic histogram",
        places="log observability monitoring",
    ),
    Dimension(
        "performance",
        "Which paths are hot, what is cached and when is it dropped, and what has been slow before?",
        "cache cached caching memoize memoized memo lru throttle throttled debounce debounced evict eviction"
        " prefetch invalidate",
        places="performance perf",
    ),
    Dimension(
        "interface",
        "Which components, state and styles must a screen use, and how is it translated and accessible?",
        "props aria onclick widget viewmodel tooltip dialog modal button dropdown composable css jsx",
        places="ui component view screen theme",
    ),
    Dimension(
        "workflow",
        "Which commands must pass, which files are generated, and what must change together?",
        "",
        places="ci release changelog commit generated lint",
    ),
)
DIMENSIONS = {each.name: each for each in _TABLE}

_GUIDES = re.compile(
    r"(?i)^(?:docs?/|\.github/)?(?:contributing|hacking|develop(?:ing|ment|ers?)|style_?guide|releas(?:e|ing))"
    r"(?:\.(?:md|rst|txt|adoc))?$"
)
_AUTOMATION = re.compile(
    r"(?i)^(?:makefile|justfile|taskfile\.ya?ml|rakefile|noxfile\.py|tox\.ini|package\.json|pyproject\.toml"
    r"|cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?|cmakelists\.txt|jenkinsfile|\.gitlab-ci\.yml"
    r"|\.pre-commit-config\.yaml|\.circleci/config\.yml"
    r"|\.github/workflows/[^/]*(?:ci|test|build|lint|check|main)[^/]*\.ya?ml)$"
)


def guidance(path: str) -> float:
    """How much a file says of the workflow. What was written for people comes before what runs the build."""
    return 5.0 if _GUIDES.match(path) else 1.0 if _AUTOMATION.match(path) and "\n" not in path else 0.0


def words(text: str) -> set[str]:
    """`HTTPErrors` and `http_errors` both give http and error. The plural is kept too, for `tls`."""
    found = [word.lower() for word in _WORD.findall(text)]
    return {*found, *(word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s") for word in found)}


def is_named(dimension: Dimension, named: set[str]) -> bool:
    """Whether the words of a path or a title point to this dimension."""
    return not named.isdisjoint(f"{dimension.name} {dimension.words} {dimension.places}".split())
