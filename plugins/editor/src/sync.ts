/** Push, pull, resolve and repair: one ctx call each, and what to tell the user about it. */
import * as vscode from "vscode";
import { CtxError } from "./cli";
import type { Page, Pulled, Pushed, Repaired, Resolved, Skip, Warning } from "./contract";
import { count, inform, warn } from "./messages";
import { type Project, relativeTo } from "./project";
import { compare } from "./revisions";

export async function push(project: Project, box?: vscode.SourceControlInputBox, paths: string[] = []): Promise<void> {
  const message = box?.value.trim();
  try {
    const command = ["push", "--yes", ...(message ? [`-m=${message}`] : [])];
    const result = await change<Pushed>(project, "Pushing pages", command, paths);
    if (box && result.pushed.length + (result.removed?.length ?? 0) > 0) box.value = "";
    summarize(`Pushed ${count(result.pushed.length, "page")}.${removals(result)}`, result);
  } catch (error) {
    if (CtxError.is(error, "distill_required")) await offerPrompt(error);
    else if (CtxError.is(error, "conflict")) void warn(`${error.message}. Resolve it under Conflicts, then push again.`);
    else throw error;
  }
}

export async function pull(project: Project): Promise<void> {
  const result = await change<Pulled>(project, "Pulling pages", ["pull"]);
  summarize(`Pulled ${count(result.written.length, "page")}.${removals(result)}`, result);
}

export async function repair(project: Project): Promise<void> {
  const result = await change<Repaired>(project, "Repairing", ["repair"]);
  const mended = count(result.backfilled.length + result.repaired.length, "page");
  void inform(`Repaired ${mended}; ${result.unverified.length} still unverified.`);
}

export async function resolve(project: Project, page: Page, strategy: "ours" | "theirs" | "merge"): Promise<void> {
  // Naming the version that was on show makes ctx refuse if a teammate has pushed since.
  const guard = page.remote ? ["--if-server-sha", page.remote.sha] : [];
  const result = await change<Resolved>(project, "Resolving", ["resolve", `--${strategy}`, ...guard], [page.path]);
  const backup = result.backup_file ? ` Your version is kept in ${result.backup_file}.` : "";
  const next = result.state === "modified" ? " Push to share it." : "";
  void inform(`Resolved ${page.path}.${backup}${next}`);
}

/** Lets ctx join the two versions, and where it cannot, lets the user do it in the diff. */
export async function resolveMerged(project: Project, page: Page): Promise<void> {
  if (project.program.can("resolve.merge")) {
    try {
      await resolve(project, page, "merge");
      return;
    } catch (error) {
      if (!CtxError.is(error, "conflict", "not_resolvable")) throw error;
    }
  }
  await compare(project, page, "server");
  const request = `${page.path} needs merging by hand. Edit your version, on the right, until it holds both changes.`;
  if (await warn(request, "Mark as Merged")) await resolve(project, page, "ours");
}

/** Runs a command that changes sync state, on the pages as the user sees them. */
async function change<T>(project: Project, title: string, command: string[], paths: string[] = []): Promise<T> {
  await saveOpenPages(project);
  const options = { location: vscode.ProgressLocation.Window, title, cancellable: true };
  try {
    return await vscode.window.withProgress(options, (_progress, token) => {
      const abort = new AbortController();
      token.onCancellationRequested(() => abort.abort());
      return project.json<T>(command, paths, abort.signal);
    });
  } finally {
    void project.refresh("online");
  }
}

/** ctx protects only what is on disk, so an edit that is not saved could be pulled over. */
export async function saveOpenPages(project: Project): Promise<void> {
  for (const document of vscode.workspace.textDocuments) {
    const unsaved = document.isDirty && relativeTo(project.status.contexo_dir, document.uri) !== undefined;
    if (unsaved && !(await document.save())) throw new Error(`${document.fileName} could not be saved.`);
  }
}

function removals({ removed = [] }: Pushed | Pulled): string {
  return removed.length > 0 ? ` Removed ${count(removed.length, "page")}.` : "";
}

function summarize(done: string, result: { skipped: Skip[]; warnings: Warning[] }): void {
  const remarks = result.warnings.map((warning) => warning.message);
  const [first] = result.skipped;
  if (first) remarks.unshift(`Skipped ${count(result.skipped.length, "page")}, such as ${first.path} (${first.reason}).`);
  void (remarks.length > 0 ? warn : inform)([done, ...remarks].join(" "));
}

async function offerPrompt(refusal: CtxError): Promise<void> {
  const prompt = refusal.failure.details?.agent_prompt ?? refusal.message;
  const choice = await warn(
    "Your agent's latest conversation is not written down yet. Give it this prompt, and it will do that and push.",
    "Copy Prompt",
    "Show Prompt",
  );
  if (choice === "Copy Prompt") {
    await vscode.env.clipboard.writeText(prompt);
  } else if (choice === "Show Prompt") {
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: prompt }));
  }
}
