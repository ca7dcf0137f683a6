// Written by `ctx init`, removed by `ctx detach`. pi has no command hooks, so this extension hands
// its events to `ctx hooks run pi`. Without ctx on the PATH it does nothing.
import { spawnSync } from "node:child_process";

/** @typedef {{ context?: string, deny?: string, ask?: string, notice?: string }} Reply */
/** @typedef {(event: any, agent: any) => unknown} Handler */

const TOOLS = new Set(["bash", "powershell", "write", "edit"]);

/**
 * Never throws, because an exception before a tool blocks the call.
 * @param {string} name
 * @param {any} agent
 * @param {object} payload
 * @returns {Reply}
 */
function run(name, agent, payload) {
  try {
    const session = agent.sessionManager.getSessionId();
    const child = spawnSync("ctx", ["hooks", "run", "pi", name], {
      input: JSON.stringify({
        session,
        cwd: agent.cwd,
        model: agent.model?.id,
        ...payload,
      }),
      encoding: "utf8",
      timeout: 10000,
      windowsHide: true,
    });
    return JSON.parse(child.stdout) ?? {};
  } catch {
    return {};
  }
}

/** @type {(text: string) => object} */
const part = (text) => ({ type: "text", text });

/** @type {(message: any) => any[]} */
const partsOf = ({ content }) =>
  typeof content === "string" ? [part(content)] : content;

/** @type {(message: any) => string} */
const textOf = (message) =>
  partsOf(message)
    .flatMap(({ text }) => text ?? [])
    .join("\n");

/** @param {{ on: (name: string, handler: Handler) => void }} pi */
export default function contexo(pi) {
  /** What goes to the model with a prompt, by the prompt's time. It is not shown or saved. */
  const notes = new Map();
  /** Prompts that other extensions sent, which nobody typed. */
  const untyped = new Set();
  /** @type {string | undefined} */
  let brief;
  /** @type {string | undefined} */
  let answer;

  /** @type {(event: any, agent: any) => void} */
  const endTurn = (_, agent) => {
    const { notice } = run("answer", agent, { answer });
    answer = undefined;
    if (notice && agent.hasUI) agent.ui.notify(notice, "info");
  };

  pi.on("session_start", (_, agent) => {
    // `pi --continue` gives the same reason as a new session.
    const isResumed = agent.sessionManager
      .getBranch()
      .some((/** @type {any} */ entry) => {
        return entry.message?.role === "user";
      });
    brief = run("session_start", agent, {
      source: isResumed ? "resume" : "startup",
    }).context;
  });
  pi.on("input", ({ source, text }) => {
    if (source === "extension") untyped.add(text);
  });
  // Not `before_agent_start`, which a prompt that was queued during a run skips.
  pi.on("message_end", ({ message }, agent) => {
    if (message.role === "assistant") answer = textOf(message).trim() || answer;
    if (message.role !== "user" || untyped.delete(textOf(message))) return;
    if (answer !== undefined) endTurn(message, agent);
    const pages = run("prompt", agent, { prompt: textOf(message) }).context;
    notes.set(
      message.timestamp,
      [brief, pages].flatMap((text) => (text ? part(text) : [])),
    );
    brief = undefined;
  });
  pi.on("context", ({ messages }) => ({
    messages: messages.map((/** @type {any} */ message) => {
      const added =
        message.role === "user" ? notes.get(message.timestamp) : undefined;
      return added?.length
        ? { ...message, content: [...partsOf(message), ...added] }
        : message;
    }),
  }));
  pi.on("tool_call", async (call, agent) => {
    if (!TOOLS.has(call.toolName)) return undefined;
    const { deny, ask } = run("tool_call", agent, call);
    const isConfirmed =
      ask && agent.hasUI && (await agent.ui.confirm("Go ahead?", ask));
    const reason = isConfirmed ? undefined : (deny ?? ask);
    return reason ? { block: true, reason } : undefined;
  });
  pi.on("tool_result", (result, agent) => {
    if (!TOOLS.has(result.toolName)) return undefined;
    const { context } = run("tool_result", agent, {
      ...result,
      success: !result.isError,
    });
    return context
      ? { content: [...result.content, part(context)] }
      : undefined;
  });
  pi.on("agent_settled", endTurn);
  pi.on(
    "session_compact",
    (_, agent) => void run("session_compact", agent, {}),
  );
}
