//! Reads and writes single pages on disk.

use std::path::Path;

use ctx_base::time::Time;
use ctx_base::{Code, Error, Logged, Result, files, text};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::page::{
    Edit, MAX_PAGE_BYTES, Origin, Page, PagePath, PageType, SCHEMA, Slug, Status, yaml,
};
use crate::{Project, foreign_links, git};

/// A link could come with a clone and point at any file of the user's, which a push would share.
pub(crate) const NOT_A_REGULAR_FILE: &str =
    "a page must be a regular file, not a link; copy it here";

/// A page's bytes as saved, or `None` if there is no such file.
pub fn read_bytes(project: &Project, path: &PagePath) -> Result<Option<Vec<u8>>> {
    let file = project.page_file(path);
    if file.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(Error::new(Code::InvalidPath, NOT_A_REGULAR_FILE).within(path));
    }
    files::read(&file, MAX_PAGE_BYTES)
}

pub fn read(project: &Project, path: &PagePath) -> Result<Page> {
    let bytes = read_bytes(project, path)?.ok_or_else(|| not_found(path.as_str()))?;
    Page::parse(path, &bytes).map_err(|invalid| invalid.into_error(path))
}

/// The page that a slug or a path names, among the files on disk.
pub fn find(project: &Project, name: &str, page_type: Option<PageType>) -> Result<PagePath> {
    choose(project, name, page_type, |path| is_on_disk(project, path))
        .map_err(|error| with_near_slugs(error, project, name))
}

/// Whether a page of any type has exactly this slug.
pub(crate) fn has_slug(project: &Project, slug: &str) -> bool {
    let is_there = |path: &PagePath| path.slug() == slug && is_on_disk(project, path);
    PageType::ALL
        .into_iter()
        .any(|page_type| choose(project, slug, Some(page_type), is_there).is_ok())
}

/// The page files of one origin, in no order.
pub(crate) fn paths_of(project: &Project, origin: &Origin) -> Vec<PagePath> {
    paths_in(&project.pages_dir(origin), origin)
}

/// The page files of any folder that is laid out as `.contexo/` is, as pages of `origin`.
pub fn paths_in(dir: &Path, origin: &Origin) -> Vec<PagePath> {
    let in_folder = |folder: &'static str| {
        let start = origin.prefix() + folder;
        files::entries(dir.join(folder)).filter_map(move |file| {
            PagePath::of_any_origin(&format!("{start}/{}", file.file_name().to_str()?)).ok()
        })
    };
    PageType::ALL.map(PageType::folder).into_iter().flat_map(in_folder).collect()
}

fn is_on_disk(project: &Project, path: &PagePath) -> bool {
    project.page_file(path).symlink_metadata().is_ok()
}

pub(crate) fn with_near_slugs(mut error: Error, project: &Project, name: &str) -> Error {
    if error.code == Code::PageNotFound {
        error.message += &did_you_mean(project, name);
    }
    error
}

/// The end of a message about a page that was not found: those that may have been meant, if any.
pub fn did_you_mean(project: &Project, name: &str) -> String {
    let wanted = name.rsplit('/').next().unwrap_or(name).trim_end_matches(".md").to_lowercase();
    let is_near = |path: &&PagePath| {
        let slug = path.slug().to_lowercase();
        slug.contains(&wanted)
            || !similar::get_close_matches(&*wanted, &[&*slug], 1, 0.75).is_empty()
    };
    let paths = project.origins().iter().flat_map(|origin| paths_of(project, origin)).collect_vec();
    let near = paths.iter().filter(is_near).sorted().take(3).join(" or ");
    if near.is_empty() { near } else { format!("; did you mean {near}?") }
}

/// The page that a slug or a path names, among those that `exists` knows. A slug means the
/// project's own page before any other.
pub fn choose(
    project: &Project,
    name: &str,
    page_type: Option<PageType>,
    exists: impl Fn(&PagePath) -> bool,
) -> Result<PagePath> {
    let mut candidates = if name.contains('/') {
        vec![PagePath::of_any_origin(below_folder(project, name).as_deref().unwrap_or(name))?]
    } else {
        let slugs = [Some(name), name.strip_suffix(".md")].into_iter().flatten().map(str::parse);
        let slugs: Vec<Slug> = slugs.collect::<Result<_>>()?;
        let types = PageType::ALL
            .into_iter()
            .filter(|known| page_type.is_none_or(|wanted| wanted == *known));
        types.flat_map(|known| slugs.iter().map(move |slug| PagePath::new(known, slug))).collect()
    };
    if name.contains('/') {
        candidates.retain(exists);
    } else {
        let found_in = |origin: Origin| {
            let paths = candidates.iter().map(|path| path.in_origin(&origin));
            Some(Vec::from_iter(paths.filter(&exists))).filter(|found| !found.is_empty())
        };
        candidates = project.origins().into_iter().find_map(found_in).unwrap_or_default();
    }
    match candidates.as_slice() {
        [] => Err(not_found(name)),
        [only] => Ok(only.clone()),
        several => Err(Error::usage(format!(
            "`{name}` is {}; give the type or the path",
            several.iter().join(" and ")
        ))),
    }
}

/// The rest of a path that leads into this project's `.contexo/`, from its root or from here.
fn below_folder(project: &Project, path: &str) -> Option<String> {
    if !path.contains(".contexo/") {
        return None;
    }
    let spellings = [Some(path.into()), std::path::absolute(path).logged()];
    spellings.into_iter().flatten().find_map(|spelling| {
        let inside = project.relative(project.root(), &spelling)?;
        inside.strip_prefix(".contexo/").map(str::to_owned)
    })
}

/// Where a write to a slug or a path goes: to the page of that name, or else to a new one.
pub fn place(project: &Project, name: &str, page_type: Option<PageType>) -> Result<PagePath> {
    match choose(project, name, page_type, |path| is_on_disk(project, path)) {
        Err(error) if error.code == Code::PageNotFound => {
            let name =
                if name.contains('/') { name } else { name.strip_suffix(".md").unwrap_or(name) };
            let slug_as_given = |path: &PagePath| name.contains('/') || path.slug() == name;
            let path = choose(project, name, Some(page_type.unwrap_or_default()), slug_as_given)?;
            refuse_other_case(project, &path).map(|()| path)
        }
        found => found,
    }
}

/// Like [`place`], among the personal pages alone.
pub fn place_personal(
    project: &Project,
    name: &str,
    page_type: Option<PageType>,
) -> Result<PagePath> {
    let personal = Project::existing_personal().map_or_else(Project::personal, Ok)?;
    let origin = if project.is_personal() { Origin::Project } else { Origin::Personal };
    Ok(place(&personal, Origin::split(name).1, page_type)?.in_origin(&origin))
}

/// The project that a page is changed in, and its path there. Locks, backups and sync state of a
/// personal page thus stay out of the project. A followed page is refused.
pub fn owner_of(project: &Project, path: &PagePath) -> Result<(Project, PagePath)> {
    let inside = path.in_origin(&Origin::Project);
    match path.origin() {
        Origin::Project => Ok((project.clone(), inside)),
        Origin::Personal => Ok((Project::personal()?, inside)),
        Origin::Followed(name) => {
            let message = format!(
                "`{}` is followed from {name}, so it is read-only here. Change it there, or write this project's own page at {inside}, which then takes its place",
                path.slug()
            );
            Err(Error::usage(message).advise(format!("ctx write {inside} --body '# Title'")))
        }
    }
}

/// Most laptops cannot hold both files, so neither would be synced.
fn refuse_other_case(project: &Project, new: &PagePath) -> Result<()> {
    let mut paths = paths_of(project, &new.origin()).into_iter();
    match paths.find(|path| path != new && path.as_str().eq_ignore_ascii_case(new.as_str())) {
        Some(other) => Err(Error::usage(format!(
            "`{}` differs from the page `{}` only in letter case; write to that, or choose another slug",
            new.slug(),
            other.slug()
        ))),
        None => Ok(()),
    }
}

fn not_found(name: &str) -> Error {
    Error::new(Code::PageNotFound, format!("there is no page `{name}`"))
        .advise("ctx list")
        .advise("ctx pull")
}

/// Who is writing, for the front matter of a page.
#[derive(Clone, Debug, Default)]
pub struct Writer {
    /// Without it, a new page gets git's `user.name`.
    pub author: Option<String>,
    pub agent: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Written {
    pub path: PagePath,
    pub title: String,
    pub created: bool,
    /// False when the page already said exactly this.
    pub changed: bool,
}

/// The bytes that a page would have with this body and these keys, given what it holds now. Keys
/// that are not set stay. A body that brings front matter of its own replaces the whole page.
pub fn compose(
    project: &Project,
    path: &PagePath,
    old: Option<&[u8]>,
    body: Option<&str>,
    keys: &Edit,
    writer: &Writer,
) -> Result<Vec<u8>> {
    let invalid = |invalid: crate::page::Invalid| invalid.into_error(path);
    let body = body.map(|body| format!("{}\n", text::with_lf(body).trim_end_matches('\n')));
    let whole_page = body.as_deref().filter(|body| has_front_matter(body));
    let mut bytes = whole_page.map(str::as_bytes).or(old).unwrap_or_default().to_vec();
    if bytes.is_empty() {
        let identity = Edit::default()
            .set("schema", SCHEMA)
            .set("slug", path.slug())
            .set("type", path.page_type());
        bytes = identity.apply(&[]).map_err(invalid)?;
    }
    let mut edit = keys.clone();
    if let (Some(body), None) = (&body, whole_page) {
        edit = edit.body(body);
    }
    let edited = edit.apply(&bytes).map_err(invalid)?;
    let Page { meta, unreadable, .. } = Page::parse(path, &edited).map_err(invalid)?;
    if let Some(value) = unreadable.iter().find(|value| keys.sets(&value.key)) {
        return Err(Error::usage(format!("{}: {}", value.key, value.cause)).within(path));
    }
    // A value that we cannot read is still the writer's.
    let is_missing = |key: &str| unreadable.iter().all(|value| value.key != key);
    if old == Some(edited.as_slice()) {
        return Ok(edited);
    }
    let author = writer.author.clone().or_else(|| {
        (meta.author.is_none() && is_missing("author")).then(|| git::user_name(project)).flatten()
    });
    let mut stamps = Edit::default()
        .set_some("author", author)
        .set_some("agent", writer.agent.as_ref())
        .set_some("created", (meta.created.is_none() && is_missing("created")).then(Time::now))
        .set("updated", Time::now());
    // A proposal that is retired was never in force.
    let was_proposed = || {
        let before = old.and_then(|old| Page::parse(path, old).ok());
        before.is_some_and(|before| before.meta.status == Status::Proposed)
    };
    if meta.status == Status::Superseded && was_proposed() {
        stamps = stamps.set("status", Status::Rejected);
    }
    let stamped = stamps.apply(&edited).map_err(invalid)?;
    Page::parse(path, &stamped).map_err(invalid)?;
    Ok(stamped)
}

/// A body may also open with a horizontal rule, which is followed by no keys.
fn has_front_matter(body: &str) -> bool {
    let opens_with_key = body
        .trim_start()
        .lines()
        .nth(1)
        .and_then(|line| line.split_once(':'))
        .is_some_and(|(key, _)| !key.contains(' '));
    match yaml::layout(body).map(|layout| layout.front_matter) {
        Ok(None) => false,
        Ok(Some(range)) => {
            opens_with_key || yaml::fields(body, range).is_ok_and(|fields| !fields.is_empty())
        }
        Err(_) => opens_with_key,
    }
}

/// Replaces a page with what `change` makes of its bytes, provided that this is a valid page.
/// Two writers take turns, so neither loses the other's keys.
pub fn update(
    project: &Project,
    path: &PagePath,
    change: impl FnOnce(Option<&[u8]>) -> Result<Vec<u8>>,
) -> Result<Written> {
    let _lock = lock_pages(&owner_of(project, path)?.0)?;
    let old = read_bytes(project, path)?;
    let new = change(old.as_deref())?;
    let page = Page::parse(path, &new).map_err(|invalid| invalid.into_error(path))?;
    let changed = old.as_ref() != Some(&new);
    if changed {
        files::write(&project.page_file(path), &new)?;
    }
    Ok(Written { path: path.clone(), title: page.title, created: old.is_none(), changed })
}

/// Held by whatever looks at a page file and then replaces it, and never across the network.
pub fn lock_pages(project: &Project) -> Result<std::fs::File> {
    foreign_links::refuse_in_project(project.root())?;
    files::lock(&project.create_sync_dir()?.join("pages.lock"))
}
