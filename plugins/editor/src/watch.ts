/**
 * Watches the folders of a `.contexo/` itself. The editor's watcher would do, but on Linux it never
 * hears of a folder that was made together with its parent, as the first pull makes them.
 */
import * as fs from "node:fs";
import * as path from "node:path";
import type { Status } from "./contract";

/** Stands for the project's private folder, which lies outside `.contexo/`. */
const PRIVATE = "private";
const LEAVES = ["wiki/concepts", "wiki/entities", "wiki/analyses", "raw/sessions", `${PRIVATE}/proposals`, ".sync"];
const PARENTS = [".", "wiki", "raw", PRIVATE];
const FOLDERS = [...PARENTS, ...LEAVES];

/** Covers the folders that exist now; when one appears, the listener is told and should watch anew. */
export function watchFolders(status: Status, listener: (folder: string) => void): { dispose(): void } {
  const watchers = FOLDERS.flatMap((folder) => {
    const matters = (name: string) => LEAVES.includes(folder) || FOLDERS.includes(path.posix.join(folder, name));
    try {
      const onDisk = folder.startsWith(PRIVATE)
        ? path.join(status.private_dir, folder.slice(PRIVATE.length))
        : path.join(status.contexo_dir, folder);
      const watcher = fs.watch(onDisk, (event, name) => {
        // Windows reports any change inside a folder as a change of that folder.
        if (matters(name ?? "") && (event === "rename" || LEAVES.includes(folder))) listener(folder);
      });
      return [watcher.on("error", () => watcher.close())];
    } catch {
      return [];
    }
  });
  return {
    dispose() {
      for (const watcher of watchers) watcher.close();
    },
  };
}
