"""Every detector, in the order in which they are reported."""

from lorebook.conventions.detectors import (
    doc_comments,
    errors,
    imports,
    indent,
    naming,
    openings,
    preambles,
    quotes,
    semicolons,
    test_files,
    test_framework,
)
from lorebook.conventions.model import Detector, every

DETECTORS = {
    "indent": Detector("indent", indent.look),
    "quotes": Detector("quotes", quotes.look),
    "semicolons": Detector("semicolons", semicolons.look),
    "functions": Detector("function_naming", naming.functions, votes=5, needs=6),
    "types": Detector("type_naming", naming.types, votes=2),
    "files": Detector("file_naming", naming.file),
    "test files": Detector("test_files", test_files.look, test_files.decide, needs=2),
    "test framework": Detector("test_framework", test_framework.look, test_framework.decide, needs=2),
    "imports": Detector("imports", imports.look, imports.decide),
    "doc comments": Detector("doc_comments", doc_comments.look),
    "errors": Detector("errors", errors.look, errors.decide, votes=4, needs=4, needs_a_file=0.04),
    "handlers": Detector("idiom", openings.handlers, openings.decide, votes=20, needs=4),
    "tests": Detector("idiom", openings.tests, openings.decide, votes=3, needs=9),
    "preambles": Detector("idiom", preambles.look, every, needs=5),
}
