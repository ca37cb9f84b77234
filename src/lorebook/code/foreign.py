"""Tells by its path that no one on the team wrote a file by hand."""

import re

FOLDER = re.compile(
    r"(?i)(?:^|/)(?:\.[^/]+|_?vendor(?:ed|s)?|third[_-]?party|3rd[_-]?party|node_modules|bower_components"
    r"|site-packages|venv|pods|carthage|dist|_*generated_*|test[_-]?data|[\w-]*fixtures_*|__snapshots__)/"
    r"|^(?:build|target|out|deps|extern(?:al)?)/"
)
NAME = re.compile(r"(?i)[._-](?:min|bundle|pb|pb2|pb2_grpc|g|gen|generated|designer)\.\w+$")
