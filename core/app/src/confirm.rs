//! Records that a page is still true (confirm), or that it is not (challenge).

use ctx_base::time::Time;
use ctx_base::{Code, Error, Logged, Result, Warning, secrets, text};
use ctx_knowledge::config::Mode;
use ctx_knowledge::page::{Edit, Meta, Page, PagePath, PathGlob, Status};
use ctx_knowledge::recall::commits;
use ctx_knowledge::{Project, git, store};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

const MAX_REASON_CHARS: usize = 500;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Assessed {
    pub path: PagePath,
    pub title: String,
    pub status: Status,
    /// The commit of the code that the page was confirmed against.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Confirmed {
    pub pages: Vec<Assessed>,
    pub warnings: Vec<Warning>,
}

/// Notes that pages hold for the code as it is committed now, and ends their challenges.
pub fn confirm(project: &Project, names: &[String]) -> Result<Confirmed> {
    let paths = &find_all(project, names)?;
    let pages = paths.iter().map(|path| confirm_one(project, path)).collect::<Result<_>>()?;
    // Where pages are committed with the code, a commit of both confirms the page.
    let in_branch = project.config()?.mode == Mode::Branch;
    Ok(Confirmed {
        pages,
        warnings: if in_branch { uncommitted(project, paths) } else { Vec::new() },
    })
}

pub(crate) fn find_all(project: &Project, names: &[String]) -> Result<Vec<PagePath>> {
    names.iter().map(|name| store::find(project, name, None)).collect()
}

/// The pages that the next commit would leave unconfirmed again.
fn uncommitted(project: &Project, paths: &[PagePath]) -> Vec<Warning> {
    let arguments = ["diff", "--name-only", "--no-renames", "--relative", "-z", "HEAD", "--"];
    let changed = commits::git(project, &arguments, commits::LONG_WAIT).unwrap_or_default();
    let warning = |path: &PagePath| {
        let globs = store::read(project, path).logged()?.meta.paths;
        let globs: Vec<_> = globs.iter().map(|glob| PathGlob::new(glob)).collect();
        let mut files = changed.split_terminator('\0');
        let file = files.find(|file| globs.iter().any(|glob| glob.covers(file)))?;
        let message = format!(
            "{file} has changes that are not committed; confirm {} again once they are",
            path.slug()
        );
        Some(Warning::new("uncommitted_code", message))
    };
    paths.iter().filter_map(warning).collect()
}

fn confirm_one(project: &Project, path: &PagePath) -> Result<Assessed> {
    let commit = commits::head(project);
    let title = change(project, path, |meta| {
        let active = (meta.status == Status::Challenged).then_some(Status::Active);
        verified(commit.as_deref()).set_some("status", active).set("challenge", None::<&str>)
    })?;
    Ok(Assessed { path: path.clone(), title, status: Status::Active, commit })
}

/// Like [`confirm`], but a challenge stays: it may be about what the page's command does not test.
pub(crate) fn mark_verified(project: &Project, path: &PagePath) -> Result<()> {
    change(project, path, |_| verified(commits::head(project).as_deref())).map(drop)
}

/// Marks a page as doubted. It stays in force, and is shown with the reason.
pub fn challenge(project: &Project, name: &str, reason: &str) -> Result<Assessed> {
    let path = &store::find(project, name, None)?;
    let reason = if reason.trim().is_empty() { "no reason given" } else { reason };
    let reason = text::one_line(&secrets::mask(reason), MAX_REASON_CHARS);
    let who = git::user_name(project).map(|name| name + ", ").unwrap_or_default();
    let signed = format!("{reason} ({who}{})", Time::now().date());
    let keys = Edit::default().set("status", Status::Challenged).set("challenge", signed);
    let title = change(project, path, |_| keys)?;
    Ok(Assessed { path: path.clone(), title, status: Status::Challenged, commit: None })
}

fn verified(commit: Option<&str>) -> Edit {
    let value = match commit {
        Some(commit) => json!({"commit": commit, "time": Time::now()}),
        None => json!({"time": Time::now()}),
    };
    Edit::default().set("verified", value)
}

/// Gives the page's title.
fn change(project: &Project, path: &PagePath, keys: impl FnOnce(&Meta) -> Edit) -> Result<String> {
    let written = store::update(project, path, |bytes| {
        let gone = || Error::new(Code::PageNotFound, format!("there is no page `{path}`"));
        let bytes = bytes.ok_or_else(gone)?;
        let meta = Page::parse(path, bytes).map_err(|invalid| invalid.into_error(path))?.meta;
        // Either answer would put such a page in force, which is for a person's review to do.
        if !meta.status.holds() {
            let message = format!(
                "it is {}, so there is nothing to confirm or challenge",
                meta.status.name()
            );
            return Err(Error::usage(message)
                .within(path)
                .advise(format!("ctx read {}", path.slug())));
        }
        keys(&meta).apply(bytes).map_err(|invalid| invalid.into_error(path))
    })?;
    Ok(written.title)
}
