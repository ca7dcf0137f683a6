/** One `.contexo/` folder: its latest status, kept fresh, and the way to call ctx on it. */
import * as path from "node:path";
import * as vscode from "vscode";
import { type Call, run, runJson } from "./cli";
import type { Failure, Page, Proposal, Proposals, Status } from "./contract";
import { describe, log } from "./messages";
import type { Program } from "./program";
import { watchFolders } from "./watch";

const SETTLE_MS = 250;
/** For this long after a call of ours, changes in `.sync/` are taken to be its own. */
const ECHO_MS = 1_500;

export function fetchMinutes(): number {
  return vscode.workspace.getConfiguration("ctx").get("fetchMinutes", 5);
}

export class Project implements vscode.Disposable {
  proposals: Proposal[] = [];
  /** Why the last look at the remote failed. An offline status does not clear it. */
  remoteError: Failure | undefined;

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly listeners: vscode.Disposable[];
  private watcher: { dispose(): void } | undefined;
  private readonly closed = new AbortController();
  private refreshing = Promise.resolve();
  private settling: NodeJS.Timeout | undefined;
  private echoUntil = 0;
  private announced = "";

  constructor(
    public program: Program,
    public status: Status,
  ) {
    this.listeners = [
      // Some network drives give no file events.
      vscode.workspace.onDidSaveTextDocument(({ uri }) => {
        if (relativeTo(this.status.contexo_dir, uri)) this.refreshSoon();
      }),
      vscode.window.onDidChangeWindowState(({ focused }) => {
        if (focused) this.refreshSoon();
      }),
    ];
  }

  get root(): string {
    return this.status.root;
  }

  get name(): string {
    return path.basename(this.root);
  }

  get folder(): vscode.Uri {
    return vscode.Uri.file(this.status.contexo_dir);
  }

  uri(pagePath: string): vscode.Uri {
    if (isFromElsewhere(pagePath)) {
      const query = new URLSearchParams({ root: this.root }).toString();
      return vscode.Uri.from({ scheme: "ctx", path: `/${pagePath}`, query });
    }
    return vscode.Uri.joinPath(this.folder, pagePath);
  }

  pageAt(uri: vscode.Uri): Page | undefined {
    const pagePath = relativeTo(this.status.contexo_dir, uri);
    return this.status.pages.find((page) => page.path === pagePath);
  }

  /** Calls `ctx COMMAND --root ROOT --json -- OPERANDS`; only operands may hold the user's text. */
  json<T>(command: string[], operands: string[] = [], signal?: AbortSignal): Promise<T> {
    return runJson<T>(this.program.file, this.args([...command, "--json"], operands), this.call(signal));
  }

  /** A page's text at `base`, `server` or a commit. */
  show(pagePath: string, at: string): Promise<string> {
    return run(this.program.file, this.args(["show", "--at", at], [pagePath]), this.call());
  }

  /** Reads the status again. Calls run in turn, so an older answer never replaces a newer one. */
  refresh(reach: "online" | "offline"): Promise<void> {
    this.refreshing = this.refreshing.then(async () => {
      this.echoUntil = Infinity;
      try {
        await this.read(reach);
      } catch (error) {
        if (!this.closed.signal.aborted) log.error(`${this.name}: ${describe(error)}`);
      }
      this.echoUntil = Date.now() + ECHO_MS;
    });
    return this.refreshing;
  }

  dispose(): void {
    this.closed.abort();
    clearTimeout(this.settling);
    this.watcher?.dispose();
    vscode.Disposable.from(this.changed, ...this.listeners).dispose();
  }

  private async read(reach: "online" | "offline"): Promise<void> {
    const { signal } = this.closed;
    if (signal.aborted) return;
    this.watchAnew();
    this.status = await this.json<Status>(reach === "online" ? ["status"] : ["status", "--offline"], [], signal);
    if (reach === "online") this.remoteError = this.status.remote.error;
    try {
      if (this.program.can("review")) {
        this.proposals = (await this.json<Proposals>(["review", "list"], [], signal)).proposals;
      }
    } finally {
      this.announce();
    }
  }

  /** Only when there is news, since each announcement redraws every view. */
  private announce(): void {
    const news = JSON.stringify([this.status.pages, this.status.warnings, this.remoteError, this.proposals]);
    if (news !== this.announced) this.changed.fire();
    this.announced = news;
  }

  private refreshSoon(): void {
    clearTimeout(this.settling);
    this.settling = setTimeout(() => {
      // An offline status knows of no incoming pages, and would take those on show off the list.
      const online = this.status.counts.behind > 0 && fetchMinutes() > 0;
      void this.refresh(online ? "online" : "offline");
    }, SETTLE_MS);
  }

  private watchAnew(): void {
    this.watcher?.dispose();
    this.watcher = watchFolders(this.status, (folder) => {
      if (folder !== ".sync" || Date.now() > this.echoUntil) this.refreshSoon();
    });
  }

  private args(command: string[], operands: string[]): string[] {
    const args = [...command, "--root", this.root, ...(operands.length > 0 ? ["--", ...operands] : [])];
    log.debug(`ctx ${args.join(" ")}`);
    return args;
  }

  private call(signal?: AbortSignal): Call {
    return { cwd: this.root, signal };
  }
}

/** The path of a file below a folder, with forward slashes; nothing if it lies elsewhere. */
export function relativeTo(folder: string, uri: vscode.Uri): string | undefined {
  if (uri.scheme !== "file") return undefined;
  const parts = path.relative(folder, uri.fsPath).split(path.sep);
  return parts[0] === ".." || path.isAbsolute(parts.join(path.sep)) ? undefined : parts.join("/");
}

/** A personal or followed page lies outside `.contexo/`, so it opens as a read-only document. */
export function isFromElsewhere(pagePath: string): boolean {
  return /^(personal|followed)\//.test(pagePath);
}
