"""What tests are written with."""

import re

from lorebook.conventions.model import SCRIPTS, Shares, Sighting, Source, leader

_MODULE = r"""(?:from |require\()['"]{}['"]"""
_RUNNERS = ("vitest", "node:test", "bun:test", "ava", "tap", "tape", "uvu", "mocha", "qunit")
_JVM = {
    "kotest": r"import io\.kotest\.core",
    "junit5": r"import org\.junit\.jupiter",
    "junit4": r"import org\.junit\.(?:Test|\*)",
    "testng": r"import org\.testng",
    "kotlin.test": r"import kotlin\.test\.(?:Test|\*)",
    "junit3": r"import junit\.framework",
}
_NATIVE = {
    "googletest": r"gtest/|gmock/|\nTEST(?:_F|_P)?\(\w+, ?\w+\)",
    "doctest": r"doctest\w*\.h",
    "catch2": r"catch2/|catch\.hpp",
    "boost.test": r"BOOST_AUTO_TEST",
    "unity": r"unity\.h",
    "cmocka": r"cmocka\.h",
}
# The first that matches a file is its framework.
_SIGNS = {
    "python": {
        "django": r"from django\.test import .*TestCase",
        "unittest": r"\nclass \w+\(.*TestCase\)",
        "pytest": r"def test_",
    },
    **dict.fromkeys(
        SCRIPTS,
        {name: _MODULE.format(name) for name in _RUNNERS}
        | {
            "playwright": _MODULE.format("@playwright/test"),
            "vitest": _MODULE.format("vitest") + r"|[ \t\n(]vi\.\w+\(",
            "jest": r"@jest/globals|jest\.\w+\(",
            "jasmine": r"jasmine\.\w+\(",
            "cypress": r"cy\.(?:visit|get)\(",
            "deno": r"Deno\.test\(",
            "globals": r"\n[ \t]*+(?:describe|it|test)\(",
        },
    ),
    "go": {"ginkgo": r'onsi/ginkgo[/"]', "testing": r"\nfunc (?:\(.*\) )?(?:Test|Benchmark|Fuzz)"},
    "rust": {"rstest": r"#\[rstest", "built-in #[test]": r"#\[(?:\w+::)?test\b"},
    "java": _JVM,
    "kotlin": _JVM,
    "swift": {"swift-testing": r"import Testing\b", "quick": r"import Quick\b", "xctest": r"func test"},
    "csharp": {"xunit": r"\[(?:Fact|Theory)\b", "mstest": r"\[TestMethod", "nunit": r"\[Test(?:Case)?[\](,]"},
    "ruby": {
        "test-unit": r"Test::Unit",
        "minitest": r"Minitest|\.must_|def test_|\n\s*+test ['\"]",
        "rspec": r"RSpec\.|expect ?[({]",
    },
    "php": {"pest": r"\n(?:it|test)\(", "phpunit": r"extends \S*TestCase|function test"},
    "c": _NATIVE,
    "cpp": _NATIVE,
}
_GLOBALS = "globals"
"""`describe` and `it` with no import, which several runners provide."""
_TESTIFY = "testing + testify"
_IN_USE = 0.3


def look(source: Source) -> list[Sighting]:
    if not source.is_test and source.language != "rust":
        return []
    found = next((name for name, sign in _SIGNS[source.language].items() if re.search(sign, source.text)), "")
    if found == _GLOBALS:
        return [source.modules]
    if found == "testing" and "stretchr/testify" in source.text:
        return [(found, _TESTIFY)]
    return [found] if found else []


def decide(shares: Shares) -> list[str]:
    """A test with nothing to assert needs no testify, so a minority of files is enough to show it."""
    return [_TESTIFY] if shares.get(_TESTIFY, 0) >= _IN_USE else leader(shares)
