"""What each host's configuration needs in order to call Lorebook, as data."""

from pathlib import Path
from typing import Any, NamedTuple

COPILOT_HOOKS, CURSOR_HOOKS = ".github/hooks/lorebook.json", ".cursor/hooks.json"
OPENCODE_PLUGIN = ".opencode/plugins/lorebook.js"
CODEX_CONFIG = ".codex/config.toml"
CODEX_SERVER = '[mcp_servers.lorebook]\ncommand = "lorebook"\nargs = ["mcp"]\n'
GEMINI_CONTEXT = ["GEMINI.md", "AGENTS.md"]
_SERVER = {"command": "lorebook", "args": ["mcp"]}
_SECONDS = 30


class Setting(NamedTuple):
    file: str
    keys: tuple[str, ...]
    value: Any
    as_item: bool = False


class Wiring(NamedTuple):
    signs: tuple[str, ...]
    """Files in a repository that show the host to be in use."""
    program: str
    settings: list[Setting]
    trust: str


# Some hosts block the tool when a hook fails, as it would for a teammate who has no Lorebook.
def _posix(words: str) -> str:
    return f"command -v lorebook >/dev/null && lorebook hook {words} || exit 0"


def _powershell(words: str) -> str:
    return f"if (Get-Command lorebook -ErrorAction Ignore) {{ lorebook hook {words} }}; exit 0"


def _either_shell(host: str) -> str:
    """The program comes first, because on Windows Cursor pipes the payload into this text."""
    return f"lorebook hook {host}; exit 0"


def _either_shell_silently(host: str) -> str:
    """For a host that shows a hook's stderr. Each shell takes the other's half for a comment."""
    return f"echo `# <#` >/dev/null; {_posix(host)} #> >$null; {_powershell(host)}"


def _nested(file: str, matchers: dict[str, str], **handler: str | int) -> list[Setting]:
    hooks = {"hooks": [{"type": "command", **handler}]}
    groups = {event: ({"matcher": matcher} if matcher else {}) | hooks for event, matcher in matchers.items()}
    return [Setting(file, ("hooks", event), group, True) for event, group in groups.items()]


def _flat(file: str, handlers: dict[str, Any]) -> list[Setting]:
    return [
        Setting(file, ("version",), 1),
        *(Setting(file, ("hooks", e), h, True) for e, h in handlers.items()),
    ]


def _copilot(event: str) -> dict[str, Any]:
    return {
        "type": "command",
        "bash": _posix(f"copilot {event}"),
        "powershell": _powershell(f"copilot {event}"),
        "timeoutSec": _SECONDS,
    }


def _server(file: str) -> Setting:
    return Setting(file, ("mcpServers", "lorebook"), _SERVER)


_SHELLS = "Bash|PowerShell"
_CHANGING = f"Edit|MultiEdit|Write|{_SHELLS}"
_CODEX = {
    "SessionStart": "",
    "SubagentStart": "",
    "UserPromptSubmit": "",
    "PreToolUse": _CHANGING,
    "PostToolUse": _CHANGING,
    "Stop": "",
}
_CLAUDE = _CODEX | {"PreToolUse": f"Read|NotebookEdit|{_CHANGING}", "PostToolUseFailure": _SHELLS}
_GEMINI_TOOLS = "read_file|write_file|replace|run_shell_command"
_GEMINI = {
    "SessionStart": "",
    "BeforeAgent": "",
    "BeforeTool": _GEMINI_TOOLS,
    "AfterTool": _GEMINI_TOOLS,
    "AfterAgent": "",
    "PreCompress": "manual",
}
_COPILOT = ("sessionStart", "userPromptSubmitted", "preToolUse", "postToolUse", "agentStop", "preCompact")
_CURSOR = (
    "sessionStart",
    "beforeSubmitPrompt",
    "preToolUse",
    "postToolUse",
    "postToolUseFailure",
    "stop",
    "preCompact",
)

WIRING = {
    "claude-code": Wiring(
        (".claude", "CLAUDE.md"),
        "claude",
        [
            *_nested(
                ".claude/settings.json", _CLAUDE, command=_either_shell("claude-code"), timeout=_SECONDS
            ),
            _server(".mcp.json"),
        ],
        "It will ask whether to trust this folder, then the `lorebook` MCP server. Both default to no.",
    ),
    "codex": Wiring(
        (".codex",),
        "codex",
        _nested(
            ".codex/hooks.json",
            _CODEX,
            command=_posix("codex"),
            commandWindows=_powershell("codex"),
            timeout=_SECONDS,
        ),
        "Trust the project and review each hook in its interactive UI. Until then it skips them.",
    ),
    "cursor": Wiring(
        (".cursor", ".cursorrules"),
        "cursor",
        [
            *_flat(
                CURSOR_HOOKS,
                {each: {"command": _either_shell("cursor"), "timeout": _SECONDS} for each in _CURSOR},
            ),
            _server(".cursor/mcp.json"),
        ],
        "The workspace must be trusted.",
    ),
    "copilot": Wiring(
        (".github/copilot-instructions.md", ".github/instructions", ".github/hooks"),
        "copilot",
        [*_flat(COPILOT_HOOKS, {each: _copilot(each) for each in _COPILOT}), _server(".mcp.json")],
        "Trust this folder when it asks. In an untrusted one, `-p` silently runs without hooks and servers.",
    ),
    "gemini": Wiring(
        (".gemini", "GEMINI.md"),
        "gemini",
        [
            *_nested(
                ".gemini/settings.json",
                _GEMINI,
                command=_either_shell_silently("gemini"),
                timeout=_SECONDS * 1000,
            ),
            _server(".gemini/settings.json"),
            Setting(".gemini/settings.json", ("context", "fileName"), GEMINI_CONTEXT),
        ],
        "Trust this folder when it asks. It will warn once that the project has new hooks.",
    ),
    "opencode": Wiring(
        (".opencode", "opencode.json", "opencode.jsonc"),
        "opencode",
        [Setting("opencode.json", ("mcp", "lorebook"), {"type": "local", "command": ["lorebook", "mcp"]})],
        "It loads the plugin without asking.",
    ),
    "windsurf": Wiring(
        (".windsurf", ".windsurfrules", ".devin"),
        "windsurf",
        [_server(".devin/mcp_config.json")],
        "It has no hook that can add context, so it gets rule files and the MCP server only.",
    ),
}


def plugin() -> str:
    return Path(__file__).with_name("opencode_plugin.js").read_text("utf-8")
