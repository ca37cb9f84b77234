"""How files that hold tests are named, or else where they are kept."""

import os
import re

from lorebook.conventions.detectors import test_framework
from lorebook.conventions.model import Shares, Sighting, Source, every

_SUFFIX = r"(?:[._-](?:test|spec|unittest)s?|Tests?|Spec)$"
_FOLDER = r"(?:^|/)(_*(?:tests?|specs?)_*)/(.*)"
_EITHER = (".ts{,x}", ".js{,x}")


def look(source: Source) -> list[Sighting]:
    if not source.is_test or not test_framework.look(source):
        return []
    stem, extension = os.path.splitext(os.path.basename(source.path))
    globs = [f"{prefix}*" for prefix in re.findall(r"^(?:test[_-]|spec_|Test(?=[A-Z]))", stem)]
    globs += [f"*{suffix}" for suffix in re.findall(_SUFFIX, stem)]
    if not globs and (found := re.search(_FOLDER, source.path)):
        globs = [f"{found[1]}/**/*"] + [f"{found[1]}/*"] * ("/" not in found[2])
    extensions = [extension, *(either for either in _EITHER if extension in (either[:3], f"{either[:3]}x"))]
    return [tuple(glob + each for glob in globs for each in extensions)]


def decide(shares: Shares) -> list[str]:
    """The narrowest glob that fits."""
    return sorted(every(shares), key=len)[:1]
