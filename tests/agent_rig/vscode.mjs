// Types prompts into VS Code's chat, and allows what it asks. rig.py starts it in the project.
// node vscode.mjs CODE_SERVER USER_DATA_DIR PROMPT...

import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { launch } from "../server/browser/chromium.mjs";

/** @typedef {Awaited<ReturnType<Awaited<ReturnType<typeof launch>>["newPage"]>>} Page */

const [codeServer, data, ...prompts] = process.argv.slice(2);

/** @returns {Promise<string>} the editor's address */
function serve() {
  const off = ["telemetry", "update-check", "proxy", "workspace-trust"];
  const flags = ["--user-data-dir", data, "--bind-addr", "127.0.0.1:0", "--auth", "none"];
  const server = spawn(process.execPath, [codeServer, ...flags, ...off.map((what) => `--disable-${what}`)], {
    env: { ...process.env, EXTENSIONS_GALLERY: "{}", RIG_PATH: process.env.PATH },
    stdio: ["ignore", "pipe", "ignore"],
  });
  return new Promise((resolve, reject) => {
    server.on("exit", () => reject(new Error("code-server ended")));
    server.stdout.on("data", (bytes) => {
      const address = /http:\/\/127\.0\.0\.1:\d+/.exec(bytes);
      if (address) resolve(address[0]);
    });
  });
}

/**
 * The chat extension is off in a new profile, and this command turns it on.
 * @param {Page} page
 */
async function enableChat(page) {
  await page.locator(".interactive-input-part .monaco-editor").last().waitFor();
  const command = page.locator(".quick-input-list .monaco-list-row", { hasText: "Manage Language Models" });
  const model = page.locator(".monaco-list-row", { hasText: "scripted" }).first();
  // Until the editor has started, the command is missing or its list loses the focus.
  while (!(await model.isVisible())) {
    try {
      await page.keyboard.press("F1");
      await page.locator(".quick-input-box input").fill(">Chat: Manage Language Models", { timeout: 3000 });
      await command.first().click({ timeout: 3000 });
      await model.waitFor({ timeout: 30000 });
    } catch {
      await page.keyboard.press("Escape");
    }
  }
  await page.keyboard.press("Escape");
  await page.locator(".interactive-input-part [aria-label*=scripted]").first().waitFor({ state: "attached" });
}

/**
 * @param {Page} page
 * @param {string} prompt
 */
async function turn(page, prompt) {
  const input = page.locator(".interactive-input-part .monaco-editor").last();
  await input.click();
  await page.keyboard.insertText(prompt);
  await page.locator(".interactive-input-part .action-label[aria-label^=Send]:not(.disabled)").first().click();
  const last = page.locator(".interactive-response.chat-most-recent-response");
  await page.locator(".interactive-request", { hasText: prompt.replace(/^\//, "") }).last().waitFor();
  const allow = page.locator(".interactive-session").getByRole("button", { name: /^Allow/ }).first();
  const busy = page.locator(".interactive-input-part .action-label[aria-label^=Cancel], .chat-response-loading");
  while (!(await last.isVisible()) || (await busy.count()) || (await allow.isVisible())) {
    // The button may go before it is hit.
    if (await allow.isVisible()) await allow.click({ timeout: 2000 }).catch(() => {});
    await sleep(200);
  }
}

const [address, browser] = await Promise.all([serve(), launch()]);
const page = await browser.newPage({ viewport: { width: 1200, height: 800 } });
page.setDefaultTimeout(120000);
await page.goto(`${address}/?folder=${encodeURIComponent(process.cwd())}`);
await enableChat(page);
for (const prompt of prompts) {
  await turn(page, prompt);
  // The editor saves a chat every five seconds.
  await sleep(6000);
}
// The rig's namespace takes the server and the browser with it.
process.exit(0);
