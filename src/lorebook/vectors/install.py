"""Gets a model from Hugging Face or a folder, and prepares it to load quickly. Only commands call this."""

import hashlib
import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import mean
from typing import Any

from lorebook.library import files
from lorebook.vectors import manifest as manifests
from lorebook.vectors.encoder import Encoder
from lorebook.vectors.manifest import Manifest, ModelError

_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")

# Models differ in the cosine that they give to related and to unrelated text. These pairs measure
# both, so that one set of ranking weights and one gate serve every model.
_PROBES = (
    (
        "Set a timeout on every network request",
        "calls to other services must not wait for ever",
        "每个网络请求都要设置超时",
    ),
    ("Never store passwords in plain text", "hash user credentials before saving them", "不要以明文保存密码"),
    ("Run the tests before you commit", "check that the suite passes prior to pushing", "提交之前先运行测试"),
    ("Add an index to speed up slow queries", "database lookups take too long", "添加索引来加快慢查询"),
    ("Close files when you have finished with them", "the process leaks file handles", "用完文件后要关闭"),
    (
        "Buttons need labels for screen readers",
        "make the controls accessible to blind users",
        "按钮需要供屏幕阅读器使用的标签",
    ),
)

Fetch = Callable[[str], Path | None]


def is_folder(name: str) -> bool:
    return not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) or Path(name).is_dir()


def install(home: Path, name: str) -> Manifest:
    """Safe to repeat, and mends a damaged installation."""
    with suppress(ModelError):
        if (present := manifests.read(home, name)) and Encoder(present):
            return present
    if is_folder(name):
        return _prepare(home, name, lambda file: Path(name, file) if Path(name, file).is_file() else None)
    # The hub's cache is tried as it is, unless an installation from it has gone wrong.
    if not (manifests.folder_for(home, name) / "manifest.json").exists():
        with suppress(ModelError):
            return _prepare(home, name, _from_hub(name, local_files_only=True))
    return _prepare(home, name, _from_hub(name, force_download=True))


def _from_hub(name: str, **options: Any) -> Fetch:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    def fetch(file: str) -> Path | None:
        if options.get("local_files_only") or file in listed:
            with suppress(FileNotFoundError):
                return Path(hub.hf_hub_download(name, file, **options))
        return None

    try:
        listed = [] if options.get("local_files_only") else hub.list_repo_files(name)
    except Exception as error:  # the hub's errors, the HTTP client's and the system's
        raise ModelError(f"The model {name} could not be downloaded: {_first_line(error)}") from None
    return fetch


def _prepare(home: Path, name: str, fetch: Fetch) -> Manifest:
    folder = manifests.folder_for(home, name)
    try:
        graph, tokenizer = next(filter(None, map(fetch, _GRAPHS)), None), fetch("tokenizer.json")
        if not graph or not tokenizer:
            raise ModelError(
                f"{name} is no ONNX sentence model: it needs tokenizer.json and onnx/model.onnx."
            )
        manifest = Manifest(
            name, str(folder), _identity(graph, tokenizer), str(tokenizer), {}, **_usage(fetch)
        )
        _optimise(graph, manifest.graph)
        stamps = {str(path): manifests.stamp(path) for path in (graph, tokenizer, manifest.graph)}
        manifest = _calibrated(manifest)._replace(stamps=stamps)
    except ModelError:
        raise
    except Exception as error:  # as above, and onnxruntime's
        raise ModelError(f"The model {name} could not be installed: {_first_line(error)}") from None
    files.write(folder / "manifest.json", json.dumps(manifest._asdict(), indent=2))
    return manifest


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__


def _identity(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()[:16]


def _usage(fetch: Fetch) -> dict[str, Any]:
    """Pooling and prefixes, where the model gives them in sentence-transformers' own files."""

    def settings(name: str) -> dict[str, Any]:
        path = fetch(name)
        return dict(json.loads(path.read_bytes())) if path else {}

    prompts = settings("config_sentence_transformers.json").get("prompts", {})
    return {
        "pooling": "cls" if settings("1_Pooling/config.json").get("pooling_mode_cls_token") else "mean",
        "query_prefix": prompts.get("query", ""),
        "passage_prefix": prompts.get("document") or prompts.get("passage", ""),
    }


def _optimise(source: Path, target: Path) -> None:
    """Doing this at every start would double the time that a cold recall takes."""
    from lorebook.vectors.runtime import onnxruntime

    files.make_folder(target.parent)
    temporary = target.with_name(f".{os.getpid()}.tmp")
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # The levels above this one depend on the processor, and a home folder may be shared.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(temporary)
    options.add_session_config_entry("session.save_model_format", "ORT")
    try:
        onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
        files.move(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def _calibrated(manifest: Manifest) -> Manifest:
    encoder = Encoder(manifest)
    rules = [encoder.passages("", rule)[0] for rule, _, _ in _PROBES]
    asked, translated = ([encoder.query(probe[column]) for probe in _PROBES] for column in (1, 2))
    floor = mean(
        float(rule @ other) for i, rule in enumerate(rules) for j, other in enumerate(asked) if i != j
    )
    ceiling = mean(float(rule @ same) for rule, same in zip(rules, asked, strict=True))
    if not ceiling > floor:
        raise ModelError(f"{manifest.name} does not tell related sentences from unrelated ones.")
    understood = all(
        max(rules, key=lambda each: float(each @ chinese)) is rule
        for rule, chinese in zip(rules, translated, strict=True)
    )
    return manifest._replace(floor=floor, ceiling=ceiling, multilingual=understood)
