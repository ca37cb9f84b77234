"""One entry: its types, its fields, and its form as Markdown. Nothing here touches the disk."""
