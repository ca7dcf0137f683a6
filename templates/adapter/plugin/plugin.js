// Written by `ctx init`, removed by `ctx detach`. It hands the agent's events to
// `ctx hooks run {{id}}`. Without ctx on the PATH it does nothing.
import { spawnSync } from "node:child_process";

/**
 * Synchronous, because an agent may exit without waiting for its plugins. It never throws, because
 * an agent may take an exception for a refusal.
 * @param {string} event
 * @param {object} payload
 * @returns {{ context?: string, deny?: string }}
 */
function run(event, payload) {
  try {
    const child = spawnSync("ctx", ["hooks", "run", "{{id}}", event], {
      input: JSON.stringify(payload),
      encoding: "utf8",
      timeout: 10000,
      windowsHide: true,
    });
    return JSON.parse(child.stdout) ?? {};
  } catch {
    return {};
  }
}

/**
 * The part to rewrite: how your agent names its events, and how it takes context and a refusal.
 * @param {{ on(event: string, handler: (event: any, chat: any) => unknown): void }} agent
 */
export default function (agent) {
  /** @type {(event: string, chat: any, fields?: object) => string | undefined} */
  const tell = (event, chat, fields) => {
    const { context, deny } = run(event, { session: chat.id, cwd: chat.cwd, ...fields });
    if (context) chat.addContext(context);
    return deny;
  };
  /** @type {(call: any) => object} */
  const describe = ({ id, name, input }) => {
    const { command, path } = input ?? {};
    return { call: id, tool: name, command, path };
  };

  agent.on("session_start", (_, chat) => tell("start", chat));
  agent.on("user_message", ({ text }, chat) => tell("prompt", chat, { prompt: text }));
  agent.on("tool_call", (call, chat) => {
    const reason = tell("before_tool", chat, describe(call));
    return reason ? { block: true, reason } : undefined;
  });
  agent.on("tool_result", (call, chat) => {
    tell("after_tool", chat, { ...describe(call), output: call.output, success: !call.isError });
  });
  agent.on("answer", ({ text }, chat) => tell("turn_end", chat, { answer: text }));
  agent.on("compaction", (_, chat) => tell("compaction", chat));
}
