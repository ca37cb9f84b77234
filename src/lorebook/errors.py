"""The errors that a user can cause. Anything else that is raised is a bug."""


class LorebookError(Exception):
    """Something that the user can put right; the message says what."""


class BadFile(LorebookError):
    """A file that cannot be read as what it should be. The caller adds the file's name."""


class NotFound(LorebookError):
    """No entry has that id."""


class Conflict(LorebookError):
    """Acting could lose someone's work."""


class Changed(Conflict):
    """The file changed since it was shown."""


class Refused(LorebookError):
    """An entry failed validation, and nothing was written."""

    def __init__(self, reasons: list[str]) -> None:
        super().__init__(" ".join(reasons))
        self.reasons = reasons
