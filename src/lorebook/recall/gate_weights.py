HYBRID = {"bias": 1.0}
LEXICAL = {"bias": 1.0}
