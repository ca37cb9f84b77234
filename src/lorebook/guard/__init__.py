"""Guards: the rules that check code, their findings, and their fixes."""
