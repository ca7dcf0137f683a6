/** Search as you type, ranked by ctx. */
import * as vscode from "vscode";
import type { Hits } from "./contract";
import { describe } from "./messages";
import { isFromElsewhere, type Project } from "./project";

const LIMIT = 30;
const PAUSE_MS = 120;

interface Item extends vscode.QuickPickItem {
  uri?: vscode.Uri;
}

export function search(projects: Project[]): void {
  const picker = vscode.window.createQuickPick<Item>();
  picker.placeholder = "Search your team's pages";
  let timer: NodeJS.Timeout | undefined;
  let running = new AbortController();
  const stop = () => {
    clearTimeout(timer);
    running.abort();
  };

  const look = async (text: string) => {
    running = new AbortController();
    const { signal } = running;
    picker.busy = true;
    const found = await Promise.all(projects.map((project) => hits(project, text, signal)));
    if (signal.aborted) return;
    picker.items = found.flat();
    picker.busy = false;
  };
  picker.onDidChangeValue((text) => {
    stop();
    timer = setTimeout(() => void look(text.trim()), PAUSE_MS);
  });
  picker.onDidAccept(() => {
    const uri = picker.selectedItems[0]?.uri;
    if (!uri) return;
    picker.hide();
    void vscode.window.showTextDocument(uri);
  });
  picker.onDidHide(() => {
    stop();
    picker.dispose();
  });
  picker.show();
}

/** `alwaysShow` keeps the picker's own filter from hiding hits that match by their text. */
async function hits(project: Project, text: string, signal: AbortSignal): Promise<Item[]> {
  if (!text) return [];
  try {
    const result = await project.json<Hits>(["search", "--limit", String(LIMIT)], [text], signal);
    const pages = new Set(project.status.pages.map((page) => page.path));
    return result.hits
      .filter((hit) => pages.has(hit.path) || isFromElsewhere(hit.path))
      .map((hit) => ({
        label: hit.title,
        description: `${project.name} · ${hit.path}`,
        detail: hit.snippet.replace(/\s+/g, " "),
        alwaysShow: true,
        uri: project.uri(hit.path),
      }));
  } catch (error) {
    return [{ label: describe(error), alwaysShow: true }];
  }
}
