"""How to start each agent against the scripted model, and what it calls its tools."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

from agent import KEY, Agent, Launch, merge_json
from model import Call, Json, Reply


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
    prefix = "OPENCODE"

    def launch(self, url: str) -> Launch:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
            "models": {"scripted": {}},
        }
        config = {"provider": {"rig": provider}, "model": "rig/scripted", "share": "disabled"}
        argv = [self.binary(self.program), "run", self.prompt]
        return argv + ["--continue"] * self.resume, {
            f"{self.prefix}_CONFIG_CONTENT": json.dumps(config),
            f"{self.prefix}_DISABLE_AUTOUPDATE": "1",
            f"{self.prefix}_DISABLE_MODELS_FETCH": "1",
            f"{self.prefix}_DISABLE_DEFAULT_PLUGINS": "1",
            f"{self.prefix}_DISABLE_LSP_DOWNLOAD": "1",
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

    def find(self, server: str) -> Call:
        # The turn starts before the MCP servers do, and this model answers in no time.
        return self.shell("sleep 4")


class Kilo(OpenCode):
    program = "@kilocode/cli-linux-*/bin/kilo"
    prefix = "KILO"

    def launch(self, url: str) -> Launch:
        argv, env = super().launch(url)
        return [*argv, "--auto"], env | {"KILO_TELEMETRY_LEVEL": "off"}


class Pi(Agent):
    def launch(self, url: str) -> Launch:
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": KEY}
        providers = {"rig": provider | {"models": [{"id": "scripted"}]}}
        # The port is new in each run.
        (self.home / ".pi/agent/models.json").unlink(missing_ok=True)
        merge_json(self.home / ".pi/agent/models.json", {"providers": providers})
        if self.trust:
            merge_json(self.home / ".pi/agent/trust.json", {str(self.project): True})
        argv = ["node", self.binary(".bin/pi"), "--provider", "rig", "--model", "scripted"]
        argv += ["--continue"] * self.resume
        return [*argv, "-p", self.prompt], {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command})

    def write(self, path: str, content: str) -> Call:
        return Call("write", {"path": path, "content": content})

    def mcp(self, server: str, tool: str, args: Json) -> Call:
        return Call(f"mcp__{server}__{tool}", args)


class Qwen(Agent):
    def launch(self, url: str) -> Launch:
        settings = {
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "telemetry": {"enabled": False},
        }
        merge_json(self.home / ".qwen/settings.json", settings)
        argv = ["node", self.binary(".bin/qwen"), "--auth-type", "openai", "--yolo"]
        argv += ["--continue"] * self.resume
        return [*argv, "-p", self.prompt], {
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": KEY,
            "OPENAI_MODEL": "scripted",
        }

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def write(self, path: str, content: str) -> Call:
        return Call("write_file", {"file_path": path, "content": content})

    def mcp(self, server: str, tool: str, args: Json) -> Call:
        return Call(f"mcp__{server}__{tool}", args)


class Cline(Agent):
    def launch(self, url: str) -> Launch:
        program = self.binary("@cline/cli-linux-*/bin/cline")
        env = {"CLINE_TELEMETRY_DISABLED": "1", "CLINE_NO_AUTO_UPDATE": "1"}
        auth = ["auth", "--provider", "openai-compatible", "--apikey", KEY]
        auth += ["--modelid", "scripted", "--baseurl", f"{url}/v1"]
        subprocess.run([program, *auth], env=env | {"HOME": str(self.home)}, check=True)
        return [program, "--act", "--auto-approve", "true", self.prompt], env

    def shell(self, command: str) -> Call:
        return Call("run_commands", {"commands": [command]})

    def write(self, path: str, content: str) -> Call:
        return Call("editor", {"path": path, "new_text": content})

    def mcp(self, server: str, tool: str, args: Json) -> Call:
        return Call(f"{server}__{tool}", args)


class Droid(Agent):
    def launch(self, url: str) -> Launch:
        model = {"model": "scripted", "baseUrl": f"{url}/v1", "apiKey": KEY}
        model |= {"provider": "generic-chat-completion-api"}
        settings = {"customModels": [model], "cloudSessionSync": False}
        merge_json(self.home / ".factory/settings.json", settings)
        argv = [self.binary("@factory/cli-linux-*/bin/droid"), "exec", "-m", "custom:scripted"]
        return [*argv, "--skip-permissions-unsafe", self.prompt], {
            "FACTORY_AIRGAP_ENABLED": "true",
            "FACTORY_DROID_AUTO_UPDATE_ENABLED": "false",
            "FACTORY_OTEL_ENABLED": "false",
        }

    def shell(self, command: str) -> Call:
        return Call("Execute", {"command": command, "riskLevel": "low", "riskLevelReason": "test"})

    def write(self, path: str, content: str) -> Call:
        return Call("Create", {"file_path": path, "content": content})

    def mcp(self, server: str, tool: str, args: Json) -> Call:
        return Call(f"{server}___{tool}", args)


class VsCode(Agent):
    """The editor's Local engine, served by code-server and driven in a browser by vscode.mjs."""

    def launch(self, url: str) -> Launch:
        user = self.home / ".local/share/code-server/User"
        settings = {
            "chat.defaultToCopilotHarness": False,
            "chat.editor.preferCopilotHarness": False,
            "remote.autoForwardPorts": False,
            "telemetry.telemetryLevel": "off",
            "terminal.integrated.gpuAcceleration": "off",
            "workbench.reduceMotion": "on",
            "workbench.startupEditor": "none",
        }
        merge_json(user / "settings.json", settings)
        model = {"id": "scripted", "name": "scripted", "url": f"{url}/v1/chat/completions"}
        limits = {"toolCalling": True, "maxInputTokens": 200000, "maxOutputTokens": 8000}
        provider = {"name": "Rig", "vendor": "customendpoint", "models": [model | limits]}
        (user / "chatLanguageModels.json").write_text(json.dumps([provider]))
        # The editor takes its PATH from a login shell, which sets it anew.
        (self.home / ".profile").write_text('export PATH="$RIG_PATH"\n')
        server = self.binary("code-server/out/node/entry.js")
        prompts = [self.prompt, *(step["prompt"] for step in self.steps if "prompt" in step)]
        driver = Path(__file__).with_name("vscode.mjs")
        return ["node", str(driver), server, str(user.parent), *prompts], {}

    def reply(self, step: Json) -> Reply | None:
        return None if "prompt" in step else super().reply(step)

    def shell(self, command: str) -> Call:
        why = {"explanation": "scripted step", "goal": "test", "mode": "sync"}
        return Call("run_in_terminal", {"command": command, **why})

    def write(self, path: str, content: str) -> Call:
        return Call("create_file", {"filePath": path, "content": content})

    def mcp(self, server: str, tool: str, args: Json) -> Call:
        return Call(f"mcp_{server}_{tool}", args)


AGENTS: dict[str, type[Agent]] = {
    "claude": Claude,
    "codex": Codex,
    "gemini": Gemini,
    "copilot": Copilot,
    "opencode": OpenCode,
    "opencode2": OpenCode2,
    "kilo": Kilo,
    "pi": Pi,
    "qwen": Qwen,
    "cline": Cline,
    "droid": Droid,
    "vscode": VsCode,
}
