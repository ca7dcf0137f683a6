// Written by `ctx init`, removed by `ctx detach`. Cline's CLI drops the output of a start hook and
// skips the prompt hook, so this plugin hands both events to `ctx hooks run cline`. Without ctx on
// the PATH it does nothing.
import { spawnSync } from "node:child_process";

/** @type {string | undefined} Set in the CLI only: in the editor, the hook scripts do this job. */
let cwd;

/**
 * @param {string} name
 * @param {object} payload
 * @returns {string | undefined}
 */
function contextOf(name, payload) {
  try {
    const child = spawnSync("ctx", ["hooks", "run", "cline", name], {
      input: JSON.stringify({
        workspaceRoots: [cwd],
        timestamp: Date.now(),
        ...payload,
      }),
      encoding: "utf8",
      timeout: 10000,
      windowsHide: true,
    });
    return JSON.parse(child.stdout).contextModification;
  } catch {
    return undefined;
  }
}

/** @type {(message: any) => string[]} */
function typedIn({ role, content, metadata }) {
  if (role !== "user" || metadata?.displayRole === "system") return [];
  const text = content
    .flatMap((/** @type {any} */ part) => part.text ?? [])
    .join("\n");
  return [/<user_input[^>]*>(.*)<\/user_input>/s.exec(text)?.[1] ?? text];
}

export default {
  name: "contexo",
  manifest: { capabilities: ["hooks"] },
  /** @type {(api: unknown, host: any) => void} */
  setup(_, host) {
    if (host.client?.name === "cline-cli") cwd = host.cwd;
  },
  hooks: {
    /** @param {any} run */
    beforeRun({
      snapshot: { conversationId: taskId, parentAgentId, messages },
    }) {
      const prompts = messages.flatMap(typedIn);
      if (!cwd || parentAgentId || prompts.length === 0) return undefined;
      const brief =
        prompts.length === 1 ? contextOf("TaskStart", { taskId }) : undefined;
      const userPromptSubmit = { prompt: prompts.at(-1) };
      const pages = contextOf("UserPromptSubmit", { taskId, userPromptSubmit });
      return {
        appendContext: [brief, pages].filter(Boolean).join("\n") || undefined,
      };
    },
  },
};
