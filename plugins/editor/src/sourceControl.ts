/** The Source Control view of each project. */
import * as vscode from "vscode";
import type { Page, PageState } from "./contract";
import type { Project } from "./project";
import { revisionUri } from "./revisions";
import type { Workspace } from "./workspace";

const GROUPS = ["Conflicts", "Changes", "Incoming"] as const;

interface Look {
  group: (typeof GROUPS)[number];
  icon: string;
  meaning: string;
  onClick: "ctx.diffBase" | "ctx.diffServer" | "ctx.openPage";
}

const LOOKS: Partial<Record<PageState, Look>> = {
  conflict: { group: "Conflicts", icon: "warning", meaning: "Changed on both sides", onClick: "ctx.diffServer" },
  unverified: { group: "Conflicts", icon: "question", meaning: "No usable base: repair", onClick: "ctx.diffServer" },
  modified: { group: "Changes", icon: "diff-modified", meaning: "Modified", onClick: "ctx.diffBase" },
  new: { group: "Changes", icon: "diff-added", meaning: "New", onClick: "ctx.openPage" },
  deleted_local: { group: "Changes", icon: "diff-removed", meaning: "Deleted here only", onClick: "ctx.diffBase" },
  invalid: { group: "Changes", icon: "error", meaning: "Invalid", onClick: "ctx.openPage" },
  incoming: { group: "Incoming", icon: "arrow-down", meaning: "Changed on the server", onClick: "ctx.diffServer" },
  incoming_new: { group: "Incoming", icon: "diff-added", meaning: "New on the server", onClick: "ctx.diffServer" },
};

/** The server has no version of a removed page to compare with, and this machine may have no file. */
const REMOVALS: Record<string, Partial<Look>> = {
  "incoming removed_on_server": { icon: "diff-removed", meaning: "Removed on the server", onClick: "ctx.openPage" },
  "conflict removed_on_server": { meaning: "Changed here, removed on the server", onClick: "ctx.diffBase" },
  "conflict removal_pending": { meaning: "Removed here, changed on the server", onClick: "ctx.diffServer" },
  "deleted_local removal_pending": { meaning: "Removed by the next push", onClick: "ctx.diffBase" },
};

function lookOf(page: Page): Look | undefined {
  const look = LOOKS[page.state];
  return look && { ...look, ...REMOVALS[`${page.state} ${page.notes?.[0] ?? ""}`] };
}

export class SourceControls implements vscode.Disposable {
  private readonly views = new Map<Project, ProjectView>();
  private readonly listener: vscode.Disposable;

  constructor(workspace: Workspace) {
    this.listener = workspace.onDidChange(() => this.show(workspace.projects));
  }

  inputBox(project: Project): vscode.SourceControlInputBox | undefined {
    return this.views.get(project)?.control.inputBox;
  }

  dispose(): void {
    this.listener.dispose();
    this.show([]);
  }

  private show(projects: Project[]): void {
    for (const [project, view] of this.views) {
      if (projects.includes(project)) continue;
      view.control.dispose();
      this.views.delete(project);
    }
    for (const project of projects) {
      const view = this.views.get(project) ?? new ProjectView(project);
      this.views.set(project, view);
      view.update();
    }
  }
}

class ProjectView {
  readonly control: vscode.SourceControl;
  private readonly groups: vscode.SourceControlResourceGroup[];

  constructor(private readonly project: Project) {
    const control = vscode.scm.createSourceControl("ctx", `ctx: ${project.name}`, project.folder);
    control.inputBox.placeholder = `Message (push the pages of ${project.name})`;
    control.acceptInputCommand = { command: "ctx.push", title: "Push", arguments: [control] };
    control.quickDiffProvider = {
      provideOriginalResource(uri) {
        const page = project.pageAt(uri);
        return page && revisionUri(project, page, "base");
      },
    };
    this.control = control;
    this.groups = GROUPS.map((label) => {
      const group = control.createResourceGroup(label.toLowerCase(), label);
      group.hideWhenEmpty = label !== "Changes";
      return group;
    });
  }

  update(): void {
    const { pages, counts } = this.project.status;
    for (const group of this.groups) {
      const rows = pages.flatMap((page) => {
        const look = lookOf(page);
        return look?.group === group.label ? [this.row(page, look)] : [];
      });
      // The editor drops a click on a row that has been replaced meanwhile, even by its equal.
      if (essence(rows) !== essence(group.resourceStates)) group.resourceStates = rows;
    }
    this.control.count = counts.ahead + counts.conflict;
  }

  private row(page: Page, look: Look): vscode.SourceControlResourceState {
    const resourceUri = this.project.uri(page.path);
    const author = look.group === "Changes" ? undefined : page.remote?.author;
    return {
      resourceUri,
      contextValue: page.state,
      command: { command: look.onClick, title: "Open", arguments: [{ resourceUri }] },
      decorations: {
        iconPath: new vscode.ThemeIcon(look.icon),
        strikeThrough: page.state === "deleted_local",
        tooltip: [look.meaning, page.invalid?.message, author].filter(Boolean).join(": "),
      },
    };
  }
}

function essence(rows: vscode.SourceControlResourceState[]): string {
  return JSON.stringify(rows.map((row) => [row.resourceUri.path, row.contextValue, row.decorations?.tooltip]));
}
