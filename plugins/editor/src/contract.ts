/** The parts of `ctx --json`, contract version 1, that the extension reads. */

export const CONTRACT_VERSION = 1;

/** Without any of these the extension does not start. */
export const REQUIRED_CAPABILITIES = [
  "status.json",
  "status.offline",
  "show.base",
  "show.server",
  "show.sha",
  "pull.json",
  "push.json",
  "push.paths",
  "push.distill_guard",
  "resolve",
  "errors.envelope",
];

/** Each of these switches one feature on. */
export const OPTIONAL_CAPABILITIES = ["repair", "resolve.merge", "search", "why", "review"] as const;
export type OptionalCapability = (typeof OPTIONAL_CAPABILITIES)[number];

export interface Version {
  contract_version?: number;
  version?: string;
  capabilities?: string[];
}

/** What a build lacks for this extension; empty when it is fit. */
export function shortcomings(version: Version): string[] {
  if (version.contract_version !== CONTRACT_VERSION) return [`contract version ${CONTRACT_VERSION}`];
  return REQUIRED_CAPABILITIES.filter((name) => !version.capabilities?.includes(name));
}

export interface Failure {
  code: string;
  message: string;
  advice: string[];
  details?: { agent_prompt?: string };
}

export interface Warning {
  message: string;
}

export type PageState =
  | "unchanged"
  | "modified"
  | "new"
  | "incoming"
  | "incoming_new"
  | "conflict"
  | "deleted_local"
  | "invalid"
  | "unverified";

export interface Page {
  path: string;
  state: PageState;
  type?: string;
  title?: string;
  tags: string[];
  author?: string;
  reasoning_summary?: string;
  local?: { hash?: string };
  base?: { sha: string };
  remote?: { sha: string; author?: string; message?: string };
  invalid?: { stage: string; message: string; line?: number };
  notes?: string[];
}

export interface Status {
  offline: boolean;
  root: string;
  contexo_dir: string;
  private_dir: string;
  remote: { error?: Failure };
  counts: Record<PageState | "ahead" | "behind", number>;
  pages: Page[];
  warnings: Warning[];
}

export interface Skip {
  path: string;
  reason: string;
}

export interface Pushed {
  pushed: { path: string }[];
  removed?: unknown[];
  skipped: Skip[];
  warnings: Warning[];
}

export interface Pulled {
  written: { path: string }[];
  removed?: unknown[];
  skipped: Skip[];
  warnings: Warning[];
}

export interface Resolved {
  state: PageState;
  backup_file?: string;
}

export interface Repaired {
  backfilled: unknown[];
  repaired: unknown[];
  unverified: unknown[];
}

export interface Hits {
  hits: { path: string; title: string; snippet: string }[];
}

export interface Why {
  pages: { path: string; title: string; kind?: string }[];
}

export interface Proposal {
  id: string;
  origin: string;
  title: string;
  file: string;
  changes: string[];
}

export interface Proposals {
  proposals: Proposal[];
}

export interface ShownProposal {
  proposal: Proposal;
  diff: string;
}
