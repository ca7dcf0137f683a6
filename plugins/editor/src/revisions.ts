/** Read-only documents for a page as it is at its base or on the server, and the diffs made of them. */
import * as path from "node:path";
import * as vscode from "vscode";
import type { Page } from "./contract";
import type { Project } from "./project";
import type { Workspace } from "./workspace";

const SCHEME = "ctx";

export type Side = "base" | "server";

/**
 * The commit is part of the address, so that the editor never shows a cached older text, and the
 * server's side is exactly the version that a following resolve names.
 */
export function revisionUri(project: Project, page: Page, side: Side): vscode.Uri | undefined {
  const sha = side === "base" ? page.base?.sha : page.remote?.sha;
  if (!sha) return undefined;
  const query = new URLSearchParams({ root: project.root, side, sha }).toString();
  return vscode.Uri.from({ scheme: SCHEME, path: `/${page.path}`, query });
}

export function provideRevisions(workspace: Workspace): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent(uri) {
      const query = new URLSearchParams(uri.query);
      const project = workspace.projects.find(({ root }) => root === query.get("root"));
      if (!query.has("side")) {
        return project?.json<{ text: string }>(["read"], [uri.path.slice(1)]).then(({ text }) => text);
      }
      const at = query.get("side") === "base" ? "base" : query.get("sha");
      return at ? project?.show(uri.path.slice(1), at) : undefined;
    },
  });
}

/** Shows the local file against one side, or the one of the two that exists. */
export async function compare(project: Project, page: Page, side: Side): Promise<void> {
  const theirs = revisionUri(project, page, side);
  const ours = page.local && project.uri(page.path);
  const name = path.posix.basename(page.path);
  if (!theirs || !ours) {
    await vscode.commands.executeCommand("vscode.open", theirs ?? project.uri(page.path));
  } else if (page.state === "incoming") {
    await vscode.commands.executeCommand("vscode.diff", ours, theirs, `${name} (local ↔ ${side})`);
  } else {
    await vscode.commands.executeCommand("vscode.diff", theirs, ours, `${name} (${side} ↔ local)`);
  }
}
