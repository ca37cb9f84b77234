"""Knowledge kept in other tools' formats, read into drafts."""
