// A person's way through the dashboard. Arguments: the server's address, and that of `ctx ui`.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { launch, screenshot } from "./chromium.mjs";

const [server, local] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1280, height: 860 } });
/** @type {string[]} */
const violations = [];
page.on("console", (message) => {
  if (message.text().includes("Content Security Policy")) violations.push(message.text());
});

/** @param {string} name */
const follow = (name) => page.getByRole("link", { name, exact: true }).first().click();
/** @param {string} name */
const press = (name) => page.getByRole("button", { name }).click();
/** @param {string} text */
const sees = (text) => page.getByText(text).first().waitFor();

async function startLogin() {
  const env = { ...process.env, BROWSER: "true" };
  const login = spawn("ctx", ["login", "--browser", "--server", server], { env });
  const exit = once(login, "exit").then(([status]) => status);
  const [said] = await once(createInterface(login.stderr), "line");
  const [, code, url] = /code (\S+) at (\S+)/.exec(said) ?? assert.fail(said);
  await page.goto(url);
  return { code, exit };
}

// Signing in on the way to a terminal's request, which is first denied and then approved.
const denied = await startLogin();
await page.getByLabel("Token").fill("ctxp_wrong");
await press("Sign in");
await sees("This token is unknown here");
await screenshot(page, "sign-in");
await page.getByLabel("Token").fill(process.env.TOKEN ?? "");
await page.keyboard.press("Enter");
await press("Deny");
assert.equal(await denied.exit, 1);
const approved = await startLogin();
await sees(approved.code);
await screenshot(page, "authorize");
await page.getByRole("button", { name: "Approve" }).dblclick();
await sees("Your terminal is signed in");
assert.equal(await approved.exit, 0);

await follow("Open the dashboard");
await screenshot(page, "repositories");
await follow("shop");
await sees("12 pages");
await screenshot(page, "pages");

// The keyboard alone: past the frame, and into the search field.
await page.keyboard.press("Tab");
assert.equal(await page.locator(":focus").innerText(), "Skip to the content");
for (let stop = 0; stop < 3; stop++) await page.keyboard.press("Tab");
await page.keyboard.type("merchant receipts ledger");
await page.keyboard.press("Enter");
await sees("the best first");
await screenshot(page, "search");

await follow("Product names are escaped on receipts");
await sees('<script>document.title = "hacked"</script>');
assert.equal(await page.locator("script, main img, a[href^=javascript]").count(), 0);
assert.doesNotMatch(await page.title(), /hacked/);
await screenshot(page, "script");

await page.goto(`${server}/repos/shop/page/wiki/concepts/prices.md`);
await screenshot(page, "page");
await follow("2 changes");
await screenshot(page, "history");
await follow("Cover currencies without cents");
await page.locator("ins", { hasText: "in their locale" }).waitFor();
await screenshot(page, "diff");

await follow("Prices are integer cents");
await follow("Edit");
const editor = page.getByLabel("Markdown");
await editor.fill((await editor.inputValue()).replace("their locale", "their own locale"));
await screenshot(page, "edit");
await press("Save");
await sees("in their own locale");

for (const tab of ["Attention", "Timeline", "Map", "Members"]) {
  await follow(tab);
  await screenshot(page, tab.toLowerCase());
}
await press("Create invite");
await sees("ctxi_");
await screenshot(page, "invite");
await page.reload();
assert.equal(await page.getByText(/^Invite \d/).count(), 2, "a reload made another invite");
await page.getByText("Revoke", { exact: true }).first().click();
await screenshot(page, "revoke");
await page.getByRole("button", { name: "Yes, revoke" }).click();
await sees("The invite is revoked");
await press("Save");
await sees("The role is saved");
await follow("Tokens");
await sees("ctx login");
await screenshot(page, "tokens");

/**
 * @param {string} base
 * @param {Record<string, string>} views
 */
async function lookAtBothWidths(base, views) {
  for (const [name, path] of Object.entries(views)) {
    await page.setViewportSize({ width: 1280, height: 860 });
    await page.goto(base + path);
    await screenshot(page, `dark-${name}`);
    await page.setViewportSize({ width: 375, height: 812 });
    await screenshot(page, `phone-${name}`);
    const width = await page.evaluate(() => document.documentElement.scrollWidth);
    assert.equal(width, 375, `${name} is wider than a phone`);
  }
}

await page.emulateMedia({ colorScheme: "dark" });
await lookAtBothWidths(`${server}/repos/shop`, {
  pages: "",
  page: "/page/prices",
  edit: "/edit/wiki/concepts/prices.md",
  history: "/history/wiki/concepts/prices.md",
  diff: "/diff/wiki/concepts/prices.md",
  timeline: "/timeline",
  map: "/map",
  members: "/members",
});
await lookAtBothWidths(server, { "sign-in": "/login", repositories: "/", tokens: "/tokens" });

await press("Sign out");
await page.goto(`${server}/repos/shop`);
await page.getByLabel("Token").waitFor();

await page.setViewportSize({ width: 1280, height: 860 });
await page.goto(local);
await sees("14 pages");
await lookAtBothWidths(page.url(), {
  "local-pages": "",
  "long-words": "/page/long",
  search: "/search?q=wwww",
  proposal: "/review/wiki/concepts/use-pnpm.md",
  statistics: "/stats",
  journal: "/journal",
  attention: "/attention",
});
await page.setViewportSize({ width: 1280, height: 860 });
await follow("Use pnpm");
await press("Accept");
await sees("The proposal is accepted");
await follow("Journal");
await sees("Nothing has been captured yet");
await screenshot(page, "journal");

// Another program on loopback is never sent the cookie of `ctx ui`.
const neighbour = createServer((request, response) => {
  response.end(`cookies: ${request.headers.cookie ?? ""}`);
});
await once(neighbour.listen(0, "127.0.0.1"), "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (neighbour.address());
for (const path of ["/", "/repos/shop", "/repos/"]) {
  await page.goto(`http://127.0.0.1:${port}${path}`);
  assert.match(await page.content(), /cookies: (?!.*ctx_ui)/);
}
neighbour.close().closeAllConnections();

assert.deepEqual(violations, []);
await browser.close();
