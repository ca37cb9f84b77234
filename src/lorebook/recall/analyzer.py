"""Turns English, Chinese and code into search terms.

An identifier is kept whole and also split into its words. Chinese has no spaces, so it becomes
single characters and overlapping pairs. No term holds a quote or an operator, which is why a query
can only ever be text.
"""

import re

import Stemmer

_STOP_WORDS = """
a about after again also am an and any are as at be because been being both but by can could did do does
doing don for from further had has have having he her here him his how i if in into is it its itself just ll
m me more most my no nor not now of on once only or other our ours own re s shall she should so some such t
than that the their theirs them then there these they this those through to too until us ve very was we were
what when where which while who whom why will with would you your yours
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
MAX_WORD = 64
_MAX_CACHED = 300_000

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
_COMPOUND = re.compile(r"\w+(?:(?:[.-]|::)\w+)*")
_HUMP = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_stem = Stemmer.Stemmer("english", 0).stemWord


class _Cache(dict[str, str]):
    """From a run of non-space characters to its terms. Text repeats itself, so most are hits."""

    def __missing__(self, chunk: str) -> str:
        if chunk.isalpha() and chunk.isascii() and chunk.islower():
            found = "" if chunk in STOP_WORDS or len(chunk) > MAX_WORD else _stem(chunk) + " "
        elif not chunk.isascii():
            return _wide(chunk)
        else:
            found = _compounds(chunk)
        if len(self) > _MAX_CACHED:
            self.clear()
        self[chunk] = found
        return found


_cache = _Cache()


def analyze(text: str) -> str:
    """The terms in order, each followed by a space."""
    return "".join(map(_cache.__getitem__, text.split()))


def terms(text: str) -> list[str]:
    return analyze(text).split()


def is_cjk(term: str) -> bool:
    return term >= "\u3040" and re.match(f"[{_CJK}]", term) is not None


def _compounds(chunk: str) -> str:
    if "+" in chunk or "#" in chunk:
        chunk = re.sub(r"\b[cC]\+\+", "cpp", re.sub(r"\b([cCfF])#", r"\1sharp", chunk))
    found = _COMPOUND.findall(chunk)
    return _compound(chunk) if found == [chunk] else "".join(map(_cache.__getitem__, found))


def _compound(name: str) -> str:
    """`net.HttpClient` gives net_httpclient, net, httpclient, http and client."""
    if name.isalnum():
        humps = _HUMP.findall(name)
        if len(humps) > 1:
            return _whole(name) + "".join(_cache[hump.lower()] for hump in humps)
        return _cache[name.lower()] if name.isalpha() else _whole(name)
    parts = name.replace("::", ".").replace("-", ".").split(".")
    if len(parts) == 1:
        parts = [part for part in name.split("_") if part]
    whole = _whole("_".join(parts)) if len(parts) > 1 else ""
    return whole + _versions(name) + "".join(map(_cache.__getitem__, parts))


def _whole(name: str) -> str:
    return name.lower() + " " if len(name) <= MAX_WORD else ""


def _versions(name: str) -> str:
    """`v3.11.7` is also found as 3.11.7 and as 3.11."""
    found = re.search(r"\d+(?:\.\d+)+", name) if "." in name and len(name) <= MAX_WORD else None
    if not found:
        return ""
    numbers = found[0].split(".")
    ends = range(2, len(numbers) + (found[0] != name))
    return "".join("_".join(numbers[:end]) + " " for end in ends)


def _wide(chunk: str) -> str:
    import unicodedata

    found = []
    # Splitting at a captured group puts the runs of Chinese in the odd places.
    for place, run in enumerate(re.split(f"([{_CJK}]+)", unicodedata.normalize("NFKC", chunk))):
        if place % 2:
            found.append(" ".join([*run, *map(str.__add__, run, run[1:]), ""]))
            continue
        bare = "".join(c for c in unicodedata.normalize("NFD", run) if unicodedata.category(c) not in _MARKS)
        for word in _COMPOUND.findall(bare):
            found.append(_cache[word] if word.isascii() else _whole(re.sub(r"\W+", "_", word.casefold())))
    return "".join(found)


# Accents, and invisible characters that would otherwise cut a word in two.
_MARKS = ("Mn", "Mc", "Cf")
