"""How each client is set up, started and made to use its tools."""

import json
import platform
from pathlib import Path

import tomlkit
from model import URL, call

MODULES = Path(__file__).parent / "node_modules"
KEY = "dummy"


class ClaudeCode:
    name = "claude-code"

    def variables(self):
        return {
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def home_files(self, root):
        return {}

    def command(self, prompt, resume):
        # The package's own launcher is put in place by an install script, and those are not run.
        processor = "arm64" if platform.machine() == "aarch64" else "x64"
        program = MODULES / f"@anthropic-ai/claude-code-linux-{processor}/claude"
        allowed = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__lorebook"]
        return [str(program), "-p", prompt, *allowed, *["--continue"] * resume]

    def create(self, path, text):
        return call("Write", {"file_path": str(path), "content": text})

    def replace(self, path, old, new):
        return call("Edit", {"file_path": str(path), "old_string": old, "new_string": new})

    def read(self, path):
        return call("Read", {"file_path": str(path)})

    def shell(self, command):
        return call("Bash", {"command": command})

    def recall(self, query):
        return call("mcp__lorebook__recall", {"query": query})


class Codex:
    """Its default model calls every tool from JavaScript."""

    name = "codex"

    def variables(self):
        return {"SCRIPTED_KEY": KEY}

    def home_files(self, root):
        provider = {"name": "Scripted", "base_url": f"{URL}/v1", "env_key": "SCRIPTED_KEY"}
        online = ["plugins", "apps", "daemon_auto_start", "daemon_updates", "api_key_model_discovery"]
        config = {
            "model_provider": "scripted",
            "sandbox_mode": "workspace-write",
            "check_for_update_on_startup": False,
            "web_search": "disabled",
            "model_providers": {"scripted": provider | {"wire_api": "responses"}},
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "features": dict.fromkeys(online, False),
            "projects": {str(root): {"trust_level": "trusted"}},
        }
        return {".codex/config.toml": tomlkit.dumps(config)}

    def command(self, prompt, resume):
        # The switch stands for the review of each hook that a person does in the interactive client.
        start = [str(MODULES / ".bin/codex"), "exec", "--dangerously-bypass-hook-trust"]
        return [*start, *["resume", "--last"] * resume, prompt]

    def create(self, path, text):
        return self.patch(f"*** Add File: {path}", *(f"+{line}" for line in text.splitlines()))

    def replace(self, path, old, new):
        return self.patch(f"*** Update File: {path}", "@@", f"-{old}", f"+{new}")

    def read(self, path):
        return self.shell(f"cat '{path}'")

    def shell(self, command):
        return self.script("exec_command", {"cmd": command})

    def recall(self, query):
        return self.script("mcp__lorebook__recall", {"query": query})

    def patch(self, *lines):
        return self.script("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""]))

    def script(self, tool, argument):
        return call("exec", f"text(await tools.{tool}({json.dumps(argument)}))")


class Gemini:
    name = "gemini"

    def variables(self):
        return {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": KEY, "GEMINI_CLI_NO_RELAUNCH": "true"}

    def home_files(self, root):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "tools": {"useRipgrep": False},
        }
        return {
            ".gemini/settings.json": json.dumps(settings),
            ".gemini/trustedFolders.json": json.dumps({str(root): "TRUST_FOLDER"}),
        }

    def command(self, prompt, resume):
        start = [str(MODULES / ".bin/gemini"), "--model", "gemini-2.5-pro", "--approval-mode", "yolo"]
        return [*start, *["--resume", "latest"] * resume, "--prompt", prompt]

    def create(self, path, text):
        return call("write_file", {"file_path": str(path), "content": text})

    def replace(self, path, old, new):
        change = {"instruction": "Change the line", "old_string": old, "new_string": new}
        return call("replace", {"file_path": str(path)} | change)

    def read(self, path):
        return call("read_file", {"file_path": str(path)})

    def shell(self, command):
        return call("run_shell_command", {"command": command})

    def recall(self, query):
        return call("mcp_lorebook_recall", {"query": query})


CLIENTS = [ClaudeCode(), Codex(), Gemini()]
