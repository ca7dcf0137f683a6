// Signs in and sends a form through a proxy that ends TLS. Argument: the proxy's address.

import assert from "node:assert/strict";
import { launch } from "./chromium.mjs";

const [server] = process.argv.slice(2);
const browser = await launch();
// The test made the certificate.
const page = await browser.newPage({ ignoreHTTPSErrors: true });
await page.goto(`${server}/repos/shop/page/prices`);
await page.getByLabel("Token").fill(process.env.TOKEN ?? "");
await page.getByRole("button", { name: "Sign in" }).click();
await page.getByRole("link", { name: "Edit" }).click();
await page.getByLabel("Markdown").fill("# Prices are whole cents\n");
await page.getByRole("button", { name: "Save" }).click();
await page.getByText("Your change is saved").waitFor();
assert.ok(page.url().startsWith(`${server}/`));

const cookies = await page.context().cookies();
assert.deepEqual(
  cookies.map(({ name, secure, httpOnly }) => [name, secure, httpOnly]),
  [["__Host-ctx_session", true, true]],
);
await browser.close();
