"""Turns text into vectors with an ONNX sentence model."""

from __future__ import annotations

import re
from threading import Thread
from typing import TYPE_CHECKING, Any

from lorebook.vectors.manifest import Manifest, damaged

if TYPE_CHECKING:
    from lorebook.vectors.runtime import Array

QUERY_TOKENS = 126
TITLE_TOKENS = 24
PASSAGE_TOKENS, STRIDE, MAX_PASSAGES = 56, 48, 8
_MAX_CHARACTERS = 6000


class Encoder:
    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self._tokenizer: Any = None
        # The tokenizer is built outside the GIL, so it loads while numpy is being imported.
        loading = Thread(target=self._load_tokenizer)
        loading.start()
        try:
            self._session = _session(manifest)
            self._inputs = [each.name for each in self._session.get_inputs()]
            loading.join()
            self._before, self._after = self._special_tokens()
        except Exception as error:  # neither library has a common class for its errors
            raise damaged(manifest.name) from error

    def query(self, text: str) -> Array:
        return self._embed(self._ids(self.manifest.query_prefix) + self._ids(words(text))[:QUERY_TOKENS])

    def passages(self, title: str, text: str) -> list[Array]:
        """Short overlapping passages, each under the title. One vector for a long text blurs it."""
        head = self._ids(self.manifest.passage_prefix) + self._ids(words(title))[:TITLE_TOKENS]
        body = self._ids(words(text))
        starts = range(0, max(1, len(body) - 10), STRIDE)[:MAX_PASSAGES]
        return [self._embed(head + body[start : start + PASSAGE_TOKENS]) for start in starts]

    def _load_tokenizer(self) -> None:
        from contextlib import suppress

        from tokenizers import Tokenizer

        with suppress(Exception):  # a failure shows when the tokenizer is first used
            self._tokenizer = Tokenizer.from_file(self.manifest.tokenizer).compile()

    def _ids(self, text: str, special: bool = False) -> list[int]:
        return list(
            self._tokenizer.encode(text, add_special_tokens=special, padding=None, truncation=None).ids
        )

    def _special_tokens(self) -> tuple[list[int], list[int]]:
        bare, wrapped = self._ids("a"), self._ids("a", special=True)
        start = wrapped.index(bare[0])
        return wrapped[:start], wrapped[start + len(bare) :]

    def _embed(self, tokens: list[int]) -> Array:
        from lorebook.vectors.runtime import numpy

        # One text at a time: a quantized model scales a whole batch at once, so its texts affect each other.
        ids = numpy.array([self._before + tokens + self._after], numpy.int64)
        feeds = {
            "input_ids": ids,
            "attention_mask": numpy.ones_like(ids),
            "token_type_ids": numpy.zeros_like(ids),
            "position_ids": numpy.arange(ids.size, dtype=numpy.int64)[None],
        }
        outputs = self._session.run(None, {name: feeds[name] for name in self._inputs})
        output = outputs[0][0].astype(numpy.float32)
        if output.ndim == 2:
            output = output[0] if self.manifest.pooling == "cls" else output.mean(axis=0)
        vector: Array = output / numpy.linalg.norm(output)
        return vector


def words(text: str) -> str:
    """Plain words. Punctuation would use up the model's tokens and tell it little."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", text[:_MAX_CHARACTERS])
    return " ".join(re.findall(r"[^\W_]+", spaced))


def _session(manifest: Manifest) -> Any:
    from lorebook.vectors.runtime import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # The graph was optimised when it was installed. Mapping it spares a copy of the weights.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.use_memory_mapped_ort_model", "1")
    options.add_session_config_entry("session.use_ort_model_bytes_for_initializers", "1")
    return onnxruntime.InferenceSession(manifest.graph, options, providers=["CPUExecutionProvider"])
