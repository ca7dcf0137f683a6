// Written by `ctx init`, removed by `ctx detach`. OpenCode and its fork Kilo Code have no command
// hooks, so this plugin hands their events to `ctx hooks run`. Without ctx on the PATH it does nothing.
import { spawnSync } from "node:child_process";

/** @typedef {{ context?: string, deny?: string, notice?: string }} Reply */
/** @typedef {(input: any, output: any) => Promise<void>} Handler */

const AGENT = /kilo\/plugins\/[^/]*$/.test(import.meta.url)
  ? "kilo"
  : "opencode";
const SHELL_TOOLS = ["bash", "shell", "background_process"];
const TOOLS = new Set([
  ...SHELL_TOOLS,
  "write",
  "edit",
  "multiedit",
  "patch",
  "apply_patch",
]);

/**
 * The handlers of OpenCode 1.
 * @param {{ directory: string, client?: any }} project
 * @returns {Promise<Record<string, Handler>>}
 */
const server = async ({ directory, client }) => {
  /** @type {Map<string, string | undefined>} */
  const startContext = new Map();
  /** @type {Map<string, string>} */
  const answers = new Map();
  /** @type {Map<string, string | undefined>} */
  const toolContext = new Map();
  /** @type {Set<string>} */
  const subagents = new Set();

  /**
   * Synchronous, because `opencode run` exits without waiting for `event` handlers. It never
   * throws, because any exception before a tool denies the call.
   * @param {string} event
   * @param {string} session
   * @param {object} payload
   * @returns {Reply}
   */
  const run = (event, session, payload) => {
    try {
      const subagent = subagents.has(session) || undefined;
      const input = JSON.stringify({
        event,
        session,
        subagent,
        cwd: directory,
        ...payload,
      });
      const child = spawnSync("ctx", ["hooks", "run", AGENT, event], {
        input,
        encoding: "utf8",
        timeout: 10000,
        windowsHide: true,
      });
      return JSON.parse(child.stdout) ?? {};
    } catch {
      return {};
    }
  };

  /**
   * OpenCode 2 gives a plugin no client, and no other way to its user.
   * @param {string} message
   */
  const show = async (message) => {
    const body = { message, variant: "info", duration: 15000 };
    await client?.tui?.showToast({ body }).catch(() => {});
  };

  /** @type {(session: string, source: string) => void} */
  const start = (session, source) => {
    startContext.set(
      session,
      run("session.created", session, { source }).context,
    );
  };

  return {
    event: async ({ event: { type, properties } }) => {
      const session = properties?.sessionID;
      if (type === "session.created" && properties.info.parentID) {
        subagents.add(properties.info.id);
      } else if (type === "session.created") {
        start(properties.info.id, "startup");
      } else if (type === "session.compacted") {
        run(type, session, {});
        answers.delete(session);
      } else if (type === "session.idle") {
        const { notice } = run(type, session, { answer: answers.get(session) });
        answers.delete(session);
        if (notice) await show(notice);
      }
    },
    "experimental.text.complete": async (input, output) => {
      if (output.text?.trim()) answers.set(input.sessionID, output.text);
    },
    "experimental.chat.system.transform": async (input, output) => {
      const text = startContext.get(input.sessionID);
      if (text) output.system.push(text);
    },
    "chat.message": async (input, output) => {
      const session = input.sessionID;
      // A resumed session has no event of its own.
      if (!startContext.has(session) && !subagents.has(session))
        start(session, "resume");
      const parts = output.parts.filter((/** @type {any} */ part) => {
        return part.type === "text" && !part.synthetic;
      });
      const text = run("chat.message", session, {
        output: { ...output, parts },
      }).context;
      const last = parts.at(-1);
      if (text && last)
        output.parts.push({
          ...last,
          id: `${last.id}x`,
          text,
          synthetic: true,
        });
    },
    "tool.execute.before": async (input, output) => {
      if (!TOOLS.has(input.tool)) return;
      const reply = run("tool.execute.before", input.sessionID, {
        input,
        output,
      });
      if (reply.deny) throw new Error(reply.deny);
      toolContext.set(input.callID, reply.context);
    },
    "tool.execute.after": async (input, output) => {
      if (!TOOLS.has(input.tool)) return;
      const reply = run("tool.execute.after", input.sessionID, {
        input,
        output,
      });
      for (const text of [toolContext.get(input.callID), reply.context]) {
        if (text && typeof output?.output === "string")
          output.output += `\n\n${text}`;
      }
      toolContext.delete(input.callID);
    },
  };
};

/**
 * OpenCode 2 has other hooks, which are handed to the same handlers.
 * @param {any} api
 */
const setup = async (api) => {
  // OpenCode 1 may call this too, with none of these hooks.
  if (!api.tool?.hook) return;
  const on = await server(api.location);
  /** @type {(type: string, properties: object) => Promise<void>} */
  const tell = (type, properties) =>
    on.event({ event: { type, properties } }, {});
  /** @type {Set<string>} */
  const sessions = new Set();
  /** @type {Map<string, string>} */
  const promptContext = new Map();
  /** @type {(text: string) => { type: string, text: string }} */
  const part = (text) => ({ type: "text", text });

  /**
   * A session may be created before its project's plugins have loaded.
   * @param {string} sessionID
   */
  const meet = async (sessionID) => {
    if (sessions.has(sessionID)) return;
    sessions.add(sessionID);
    const info = await api.session.get({ sessionID }).catch(() => undefined);
    if (info && (info.parentID || !info.time.idle))
      await tell("session.created", { info });
  };

  await api.session.hook(
    "prompt",
    async (/** @type {any} */ { sessionID, messageID, prompt }) => {
      await meet(sessionID);
      const parts = [part(prompt.text)];
      await on["chat.message"](
        { sessionID },
        { message: { id: messageID }, parts },
      );
      if (parts[1]) promptContext.set(messageID, parts[1].text);
    },
  );
  await api.session.hook("context", async (/** @type {any} */ request) => {
    /** @type {string[]} */
    const system = [];
    await on["experimental.chat.system.transform"](request, { system });
    request.system.push(...system.map(part));
    request.messages = request.messages.map((/** @type {any} */ message) => {
      const text = promptContext.get(message.id);
      return text
        ? { ...message, content: [...message.content, part(text)] }
        : message;
    });
  });
  await api.tool.hook("execute.before", async (/** @type {any} */ call) => {
    const { tool, sessionID, id: callID, input: args } = call;
    await meet(sessionID);
    await on["tool.execute.before"]({ tool, sessionID, callID }, { args });
  });
  await api.tool.hook("execute.after", async (/** @type {any} */ call) => {
    const { tool, sessionID, id: callID, input: args, result } = call;
    if (!Array.isArray(result?.content)) return;
    const printed = result.output?.output ?? "";
    const after = { output: printed, metadata: result.metadata };
    await on["tool.execute.after"]({ tool, sessionID, callID, args }, after);
    if (after.output === printed) return;
    call.result = {
      ...result,
      content: [...result.content, part(after.output.slice(printed.length))],
    };
  });

  const stop = new globalThis.AbortController();
  const listen = async () => {
    for await (const { type, data } of api.event.subscribe({
      signal: stop.signal,
    })) {
      // One server holds the sessions of every project.
      if (!sessions.has(data?.sessionID)) continue;
      if (type === "session.text.ended") {
        await on["experimental.text.complete"](data, data);
      } else if (type === "session.compaction.ended") {
        await tell("session.compacted", data);
      } else if (
        /^session\.execution\.(succeeded|failed|interrupted)$/.test(type)
      ) {
        await tell("session.idle", data);
      }
    }
  };
  listen().catch(() => {});
  return () => stop.abort();
};

export default { id: "contexo", server, setup };
