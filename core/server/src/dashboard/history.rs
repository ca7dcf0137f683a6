//! How one page changed: its commits, who brought each section, and one change in full.

use ctx_base::{Code, Error, Result, text};
use ctx_knowledge::git::Sha;
use ctx_knowledge::history::{self, Change, Commit, FieldsDiff, PageDiff, Revision, SectionDiff};
use ctx_knowledge::page::PagePath;
use maud::{Markup, html};
use serde_json::Value;

use super::{Screen, Site, Tab, parts};
use crate::web::Incoming;

const MAX_BLAMED: usize = 100;
const MAX_SECTIONS_PER_COMMIT: usize = 12;

pub fn revisions(site: &Site, request: &Incoming) -> Result<Screen> {
    let path: PagePath = request.param("path").parse()?;
    let revisions = site.snapshot.timeline.revisions(&path);
    if revisions.is_empty() && site.snapshot.get(&path).is_none() {
        return Err(no_history(&path));
    }
    let (shown, pager) = parts::paged(&revisions, request, &[]);
    let latest = blamed(
        site,
        compare(site, None, revisions.iter().find_map(|revision| revision.after))?,
        &revisions,
    )?;
    let sections: Vec<_> = latest.changed_sections().collect();
    let (sections, more) = parts::first_few(&sections, MAX_BLAMED, request, "sections");
    let body = html! {
        div.reading {
            div {
                p.meta { a href=(site.page_url(&path)) { (site.title_of(&path)) } }
                h1 { "History" }
                @if revisions.is_empty() {
                    section.empty {
                        p {
                            "This page has not been shared yet. Its history starts with " code { "ctx push" } "."
                        }
                    }
                }
                ol.events { @for revision in shown { (event(site, request, &path, revision)?) } }
                (pager)
            }
            aside.facts aria-label="Blame" {
                @if !revisions.is_empty() { h2 { "Who brought each section" } }
                ul.blame {
                    @for section in sections {
                        @if let Some(commit) = &section.introduced_by {
                            li {
                                a href=(site.diff_url(&path, commit)) { (name(section)) }
                                (site.byline(commit)?)
                            }
                        }
                    }
                    (more)
                }
            }
        }
    };
    Ok(Screen::new(format!("History of {}", site.title_of(&path)), body).under(Tab::PAGES))
}

fn event(site: &Site, request: &Incoming, path: &PagePath, revision: &Revision) -> Result<Markup> {
    let commit = revision.commit;
    let link = html! {
        a href=(site.diff_url(path, commit)) { (parts::commit_message(&commit.message)) }
    };
    let changes = html! {
        @if revision.before.is_some() && revision.after.is_some() {
            @let diff = compare(site, revision.before, revision.after)?;
            @if diff.frontmatter.all().next().is_some() {
                li { (badge(Change::Modified)) "Front matter" }
            }
            @let sections: Vec<_> = diff.changed_sections().collect();
            @let (shown, more) = parts::first_few(&sections, MAX_SECTIONS_PER_COMMIT, request, &commit.sha.to_string());
            @for section in shown {
                li { (badge(section.status)) (name(section)) }
            }
            (more)
        } @else {
            li { (badge(change_of(revision))) "The whole page" }
        }
    };
    commit_item(site, commit, link, changes)
}

pub fn commit_item(site: &Site, commit: &Commit, title: Markup, changes: Markup) -> Result<Markup> {
    Ok(html! {
        li {
            (parts::avatar(&commit.author))
            div { strong { (title) } (site.byline(commit)?) ul.changes { (changes) } }
        }
    })
}

/// What the commit `to` did to a page, or all that happened since the commit `from`.
pub fn diff(site: &Site, request: &Incoming) -> Result<Screen> {
    let path: PagePath = request.param("path").parse()?;
    let revisions = site.snapshot.timeline.revisions(&path);
    let place_of = |name: &str| {
        let place = request.query(name).map(|digits| {
            let place =
                revisions.iter().position(|revision| revision.commit.sha.starts_with(&digits));
            place.ok_or_else(|| Error::new(Code::ShaNotFound, "no such commit changed this page"))
        });
        place.transpose()
    };
    let place = place_of("to")?.unwrap_or(0);
    let revision = revisions.get(place).ok_or_else(|| no_history(&path))?;
    let before = place_of("from")?.map_or(revision.before, |from| revisions[from].after);
    let diff = compare(site, before, revision.after)?;
    let unchanged =
        diff.sections.iter().filter(|section| section.status == Change::Unchanged).count();
    let (newer, older) =
        (place.checked_sub(1).map(|place| &revisions[place]), revisions.get(place + 1));
    let body = html! {
        p.meta {
            a href=(site.page_url(&path)) { (site.title_of(&path)) }
            a href=(site.history_url(&path)) { "History" }
        }
        h1 { (parts::commit_message(&revision.commit.message)) }
        (site.byline(revision.commit)?)
        (changes(&diff))
        @if unchanged > 0 { p.hint { (text::count(unchanged, "section")) " did not change." } }
        nav.pager aria-label="Other changes" {
            span {
                @if let Some(older) = older {
                    a.button href=(site.diff_url(&path, older.commit)) { "Older" }
                }
            }
            span {
                @if let Some(newer) = newer {
                    a.button href=(site.diff_url(&path, newer.commit)) { "Newer" }
                }
            }
        }
    };
    Ok(Screen::new(format!("A change to {}", site.title_of(&path)), body).under(Tab::PAGES))
}

pub(super) fn changes(diff: &PageDiff) -> Markup {
    html! {
        @for section in diff.changed_sections() { (section_diff(section)) }
        (fields_diff(&diff.frontmatter))
    }
}

fn section_diff(section: &SectionDiff) -> Markup {
    html! {
        section.diff {
            h2 {
                (name(section)) (badge(section.status))
                @if let Some(old) = &section.old_heading {
                    span.meta { "was " (old.trim_start_matches("## ")) }
                }
            }
            @if let Some(lines) = &section.line_diff {
                pre {
                    @for line in lines.lines() {
                        @match line.chars().next() {
                            Some('+') => ins { (line) },
                            Some('-') => del { (line) },
                            _ => span { (line) },
                        }
                    }
                }
            }
        }
    }
}

fn fields_diff(fields: &FieldsDiff) -> Markup {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    html! {
        @if fields.all().next().is_some() {
            section.diff {
                h2 { "Front matter" }
                pre {
                    @for change in fields.all() {
                        @if let Some(from) = &change.from {
                            del { "- " (change.field) ": " (plain(from)) }
                        }
                        @if let Some(to) = &change.to { ins { "+ " (change.field) ": " (plain(to)) } }
                    }
                }
            }
        }
    }
}

fn compare(site: &Site, before: Option<Sha>, after: Option<Sha>) -> Result<PageDiff> {
    let read = |blob: Option<Sha>| {
        let stored = site.objects.as_ref().zip(blob);
        stored.map_or(Ok(String::new()), |(objects, blob)| history::read_text(objects, blob))
    };
    Ok(history::diff(&read(before)?, &read(after)?))
}

fn blamed(site: &Site, mut diff: PageDiff, revisions: &[Revision]) -> Result<PageDiff> {
    if let Some(objects) = &site.objects {
        history::blame(objects, revisions)?.annotate(&mut diff);
    }
    Ok(diff)
}

fn name(section: &SectionDiff) -> &str {
    section.heading.strip_prefix("## ").unwrap_or("Opening")
}

pub(super) fn change_of(revision: &Revision) -> Change {
    match (revision.before, revision.after) {
        (None, _) => Change::Added,
        (_, None) => Change::Removed,
        _ => Change::Modified,
    }
}

pub(super) fn badge(change: Change) -> Markup {
    let (tone, word) = match change {
        Change::Added => ("good", "added"),
        Change::Removed => ("bad", "removed"),
        Change::Modified => ("", "edited"),
        Change::Renamed => ("", "renamed"),
        Change::Unchanged => ("", "same"),
    };
    html! { span.badge.(tone) { (word) } }
}

fn no_history(path: &PagePath) -> Error {
    Error::new(Code::PageNotFound, format!("no commit has touched {path}"))
}
