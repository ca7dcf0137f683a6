"""How to start each agent CLI against the scripted model, and what it calls its tools."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from model import Call, Json, Reply

KEY = "dummy-key"
Launch = tuple[list[str], dict[str, str]]


def merge_json(path: Path, patch: Json) -> None:
    """Adds the keys of `patch` that a JSON file lacks. A complete file is not rewritten."""

    def merged(old: Json, new: Json) -> Json:
        both = {k: merged(old[k], v) for k, v in new.items() if k in old and isinstance(v, dict)}
        return new | old | both

    text = path.read_text(encoding="utf-8") if path.exists() else ""
    old = json.loads("\n".join(x for x in text.splitlines() if not x.startswith("//")) or "{}")
    if (new := merged(old, patch)) != old:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(new, indent=2) + "\n", encoding="utf-8")


@dataclass
class Agent(ABC):
    modules: Path
    project: Path
    cwd: Path
    home: Path
    prompt: str
    resume: bool
    trust: bool
    steps: list[Json]

    def binary(self, pattern: str) -> str:
        found = sorted(self.modules.glob(pattern), key=lambda path: len(str(path)))
        if not found:
            raise SystemExit(f"rig: no {pattern} in {self.modules}; run `rig.py install`")
        return str(found[0])

    def replies(self) -> list[Reply]:
        return [reply for step in self.steps if (reply := self.reply(step)) is not None]

    def reply(self, step: Json) -> Reply | None:
        match step:
            case {"say": str(text)}:
                return text
            case {"shell": str(command)}:
                return self.shell(command)
            case {"write": str(path), "content": str(content)}:
                return self.write(str(self.cwd / path), content)
            case {"mcp": str(tool), "server": str(server)}:
                return self.mcp(server, tool, step.get("args", {}))
            case {"find": str(server)}:
                return self.find(server)
        raise SystemExit(f"rig: not a script step: {json.dumps(step)}")

    def find(self, server: str) -> Call | None:
        """The call that shows a server's tools, where the agent does not declare them up front."""
        return None

    @abstractmethod
    def launch(self, url: str) -> Launch:
        """Prepares HOME, then gives the command line and the agent's own environment."""

    @abstractmethod
    def shell(self, command: str) -> Call: ...

    @abstractmethod
    def write(self, path: str, content: str) -> Call: ...

    @abstractmethod
    def mcp(self, server: str, tool: str, args: Json) -> Call: ...


class Claude(Agent):
    def launch(self, url: str) -> Launch:
        argv = [self.binary("@anthropic-ai/claude-code-linux-*/claude"), "-p", self.prompt]
        argv += ["--permission-mode", "default"] + ["--continue"] * self.resume
        servers = sorted({f"mcp__{step['server']}" for step in self.steps if "mcp" in step})
        argv += ["--allowedTools", ",".join(["Bash", "Write", *servers])]
        return argv, {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})

    def write(self, path: str, content: str) -> Call:
        return Call("Write", {"file_path": path, "content": content})

    def mcp(self, server: str, tool: str, args: Json) -> Call:
        return Call(f"mcp__{server}__{tool}", args)

    def find(self, server: str) -> Call:
        return Call("ToolSearch", {"query": f"mcp__{server}__", "max_results": 100})


class Codex(Agent):
    def launch(self, url: str) -> Launch:
        (self.home / ".codex").mkdir(exist_ok=True)
        settings = [
            'model_provider="rig"',
            f'model_providers.rig={{name="rig",base_url="{url}/v1",env_key="OPENAI_API_KEY"}}',
            "check_for_update_on_startup=false",
            "analytics.enabled=false",
            "feedback.enabled=false",
            "features.plugins=false",
            "mcp_optional_startup_grace_ms=20000",  # or a busy machine loses the MCP tools
        ]
        overrides = [word for setting in settings for word in ("-c", setting)]
        argv = [self.binary("@openai/codex-linux-*/vendor/*/bin/codex"), *overrides, "exec"]
        argv += ["--trust", "--dangerously-bypass-hook-trust"] * self.trust
        argv += ["--dangerously-bypass-approvals-and-sandbox"]
        argv += ["resume", "--last"] * self.resume
        return [*argv, self.prompt], {"OPENAI_API_KEY": KEY}

    def nested(self, tool: str, argument: Json | str) -> Call:
        """The default model reaches every tool from JavaScript, through one tool called `exec`."""
        return Call("exec", f"text(await tools.{tool}({json.dumps(argument, ensure_ascii=False)}))")

    def shell(self, command: str) -> Call:
        return self.nested("exec_command", {"cmd": command, "login": False})  # keeps our PATH

    def write(self, path: str, content: str) -> Call:
        lines = "".join(f"+{line}\n" for line in content.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"
        return self.nested("apply_patch", patch)

    def mcp(self, server: str, tool: str, args: Json) -> Call:
        return self.nested(f"mcp__{server}__{tool}".replace("-", "_"), args)

    def find(self, server: str) -> Call:
        prefix = json.dumps(f"mcp__{server}__".replace("-", "_"))
        return Call("exec", f"text(ALL_TOOLS.filter(tool => tool.name.startsWith({prefix})))")


class Gemini(Agent):
    def launch(self, url: str) -> Launch:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        merge_json(self.home / ".gemini/settings.json", settings)
        if self.trust:
            merge_json(
                self.home / ".gemini/trustedFolders.json", {str(self.project): "TRUST_FOLDER"}
            )
        argv = ["node", self.binary("@google/gemini-cli/bundle/gemini.js"), "-p", self.prompt]
        argv += ["--model", "gemini-2.5-pro"]
        argv += ["--approval-mode", "yolo"] + ["--resume", "latest"] * self.resume
        return argv, {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": KEY,
            "GEMINI_TELEMETRY_ENABLED": "false",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def write(self, path: str, content: str) -> Call:
        return Call("write_file", {"file_path": path, "content": content})

    def mcp(self, server: str, tool: str, args: Json) -> Call:
        return Call(f"mcp_{server}_{tool}", args)


class Copilot(Agent):
    def launch(self, url: str) -> Launch:
        if self.trust:
            merge_json(self.home / ".copilot/config.json", {"trustedFolders": [str(self.project)]})
        argv = [self.binary("@github/copilot-linux*/copilot"), "-p", self.prompt]
        argv += ["--allow-all-tools"] + ["--continue"] * self.resume
        return argv, {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "scripted",
        }

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "scripted step"})

    def write(self, path: str, content: str) -> Call:
        return Call("create", {"path": path, "file_text": content})

    def mcp(self, server: str, tool: str, args: Json) -> Call:
        return Call(f"{server}-{tool}", args)


class OpenCode(Agent):
    program = "opencode-linux-*/bin/opencode"

    def launch(self, url: str) -> Launch:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
            "models": {"scripted": {}},
        }
        config = {"provider": {"rig": provider}, "model": "rig/scripted", "share": "disabled"}
        argv = [self.binary(self.program), "run", self.prompt]
        return argv + ["--continue"] * self.resume, {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",
        }

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "scripted step"})

    def write(self, path: str, content: str) -> Call:
        return Call("write", {"filePath": path, "content": content})

    def mcp(self, server: str, tool: str, args: Json) -> Call:
        return Call(f"{server}_{tool}", args)


class OpenCode2(OpenCode):
    program = "@opencode/cli-linux-*/bin/opencode"

    def shell(self, command: str) -> Call:
        return Call("shell", {"command": command})

    def write(self, path: str, content: str) -> Call:
        return Call("write", {"path": path, "content": content})

    def mcp(self, server: str, tool: str, args: Json) -> Call:
        return Call("execute", {"code": f"return await tools.{server}.{tool}({json.dumps(args)})"})


AGENTS: dict[str, type[Agent]] = {
    "claude": Claude,
    "codex": Codex,
    "gemini": Gemini,
    "copilot": Copilot,
    "opencode": OpenCode,
    "opencode2": OpenCode2,
}
