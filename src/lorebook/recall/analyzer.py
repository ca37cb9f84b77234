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
_CJK_RANGES = list(zip(_CJK[::3], _CJK[2::3], strict=True))
_WORD = re.compile(r"\w+")
_HUMP = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_VERSION = re.compile(r"(?<![0-9])[0-9]++(?:\.[0-9]++)+")
_DECIMAL_POINT = re.compile(r"\.(?<=\d\.)\d")
_PLUSES = re.compile(r"\+\+(?<=(?<![A-Za-z0-9_])[cC]\+\+)")
_SHARP = re.compile(r"#(?<=(?<![A-Za-z0-9_])[cCfF]#)")
_PUNCTUATION_AS_SPACE = bytes(
    byte if byte > 127 or byte == 95 or chr(byte).isalnum() else 32 for byte in range(256)
)
_stemmer = Stemmer.Stemmer("english", 0)


class _Cache(dict[bytes, str]):
    """From a word to its terms. Text repeats itself, so most are hits."""

    def __missing__(self, data: bytes) -> str:
        word = data.decode(errors="replace")
        if not data.isascii():
            return _wide(word)
        if data.isalpha() and (data.islower() or data.istitle()):
            word = word.lower()
            found = "" if word in STOP_WORDS or len(word) > MAX_WORD else _stemmer.stemWord(word) + " "
        else:
            found = _identifier(word)
        if len(self) > _MAX_CACHED:
            self.clear()
        self[data] = found
        return found


_cache = _Cache()


def analyze(text: str) -> str:
    """The terms in order, each followed by a space."""
    # Each pattern opens with a fixed character, which makes it many times quicker to look for.
    text = _SHARP.sub("sharp", _PLUSES.sub("pp", text))
    words = text.encode(errors="replace").translate(_PUNCTUATION_AS_SPACE).split()
    return "".join(map(_cache.__getitem__, words)) + (_versions(text) if _DECIMAL_POINT.search(text) else "")


def terms(text: str) -> list[str]:
    return analyze(text).split()


def phrase(text: str) -> str:
    """Every word in order, with a space on each side, so that `in` finds one phrase within another."""
    if not text.isascii():
        import unicodedata

        text = re.sub(f"([{_CJK}])", r" \1 ", unicodedata.normalize("NFKC", text))
    parts = [
        part for word in _WORD.findall(text) for part in (_HUMP.findall(word) if word.isascii() else [word])
    ]
    return f" {' '.join(_stemmer.stemWords([part.casefold()[:MAX_WORD] for part in parts]))} "


def is_identifier(text: str) -> bool:
    return text.isascii() and text.isidentifier() and len(_HUMP.findall(text)) > 1


def is_cjk(term: str) -> bool:
    return term >= "\u3040" and any(first <= term[0] <= last for first, last in _CJK_RANGES)


def _identifier(name: str) -> str:
    """`HttpClient` gives httpclient, http and client."""
    parts = _HUMP.findall(name)
    if len(parts) == 1 and not parts[0].isalpha():
        return _whole(parts[0])
    words = "".join([_cache[part.lower().encode()] for part in parts])
    return _whole(name) + words if len(parts) > 1 else words


def _whole(name: str) -> str:
    return name.lower() + " " if len(name) <= MAX_WORD else ""


def _versions(text: str) -> str:
    """`v3.11.7` is found as 3.11.7 and as 3.11."""
    found = [version.split(".")[:4] for version in _VERSION.findall(text)]
    return "".join(_whole("_".join(parts[:end])) for parts in found for end in range(2, len(parts) + 1))


def _wide(chunk: str) -> str:
    import unicodedata

    found = []
    # Splitting at a captured group puts the runs of Chinese in the odd places.
    for place, run in enumerate(re.split(f"([{_CJK}]+)", unicodedata.normalize("NFKC", chunk))):
        if place % 2:
            found.append(" ".join([*run, *map(str.__add__, run, run[1:]), ""]))
            continue
        bare = "".join(c for c in unicodedata.normalize("NFD", run) if unicodedata.category(c) not in _MARKS)
        for word in re.findall(r"[\w.+#]+", bare):
            found += [analyze(word)] if word.isascii() else map(_whole, _WORD.findall(word.casefold()))
    return "".join(found)


# Accents, and invisible characters that would otherwise cut a word in two.
_MARKS = ("Mn", "Mc", "Cf")
