//! Giving a page another slug or type, and mending the links to it.

use std::collections::BTreeMap;

use ctx_base::threads::in_parallel;
use ctx_base::{Error, Logged, Result, Warning};
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::page::{
    self, Edit, Invalid, LinkKind, Meta, Page, PagePath, Reference, Resolver, references_in,
};
use ctx_knowledge::{Project, store, sync};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
pub struct RenameDoc {
    pub from: PagePath,
    pub to: PagePath,
    /// The pages whose links were mended.
    pub relinked: Vec<PagePath>,
    /// The team has the page under its old name until the next push.
    pub shared: bool,
    pub warnings: Vec<Warning>,
}

/// `old` and `new` are slugs or paths. With a slug, the page keeps its type.
pub fn paths(project: &Project, old: &str, new: &str) -> Result<(PagePath, PagePath)> {
    let from = store::find(project, old, None)?;
    store::owner_of(project, &from)?;
    let is_as_given =
        |path: &PagePath| new.contains('/') || path.slug() == new.trim_end_matches(".md");
    let to = store::choose(project, new, Some(from.page_type()), is_as_given)?;
    if new.contains('/') && to.origin() != from.origin() {
        let message = "a move cannot make a page personal, or share a personal one; write it again and remove the old one";
        return Err(Error::usage(message));
    }
    let to = to.in_origin(&from.origin());
    let catalog = Catalog::load(project)?;
    let mut others = catalog.entries().iter().map(|entry| &entry.path);
    match others
        .find(|it| **it == to || (**it != from && it.as_str().eq_ignore_ascii_case(to.as_str())))
    {
        Some(taken) => Err(Error::usage(format!("there is a page {taken} already"))
            .advise(format!("ctx read {taken}"))),
        None => Ok((from, to)),
    }
}

pub fn rename(project: &Project, from: &PagePath, to: &PagePath) -> Result<RenameDoc> {
    if !from.is_own() {
        let ((owner, old), (_, new)) =
            (store::owner_of(project, from)?, store::owner_of(project, to)?);
        let done = rename(&owner, &old, &new)?;
        let relinked = done.relinked.iter().map(|path| path.in_origin(&from.origin())).collect();
        return Ok(RenameDoc {
            from: from.clone(),
            to: to.clone(),
            relinked,
            shared: false,
            ..done
        });
    }
    store::read(project, from)?;
    let catalog = Catalog::load(project)?;
    let (before, linking) =
        (catalog.resolver(), links_to(project, &catalog, std::slice::from_ref(from)));
    let shared = sync::rename(project, from, to, |bytes| at_path(from, to, bytes))?;
    let links = Relinker { from, to, before, after: Catalog::load(project)?.resolver() };
    let mut document = RenameDoc {
        from: from.clone(),
        to: to.clone(),
        relinked: Vec::new(),
        shared,
        warnings: Vec::new(),
    };
    for path in linking.iter().map(|path| if path == from { to } else { path }) {
        let mend = |old: Option<&[u8]>| {
            links.mend(path, old.unwrap_or_default()).map_err(|it| it.into_error(path))
        };
        match store::update(project, path, mend) {
            Ok(written) => document.relinked.extend(written.changed.then_some(written.path)),
            Err(error) => {
                document.warnings.push(Warning::new("link_not_mended", error.message).about([path]))
            }
        }
    }
    Catalog::load(project)?;
    Ok(document)
}

/// A page's bytes with the slug and type of another path, where it states them.
pub(crate) fn at_path(from: &PagePath, to: &PagePath, bytes: &[u8]) -> Result<Vec<u8>> {
    if Page::parse(to, bytes).is_ok() {
        return Ok(bytes.to_vec());
    }
    let keys = Edit::default()
        .set_some("slug", (from.slug() != to.slug()).then(|| to.slug()))
        .set_some("type", (from.page_type() != to.page_type()).then(|| to.page_type()));
    keys.apply(bytes).map_err(|invalid| invalid.into_error(from))
}

/// The pages that link to one of `targets`.
pub(crate) fn links_to(
    project: &Project,
    catalog: &Catalog,
    targets: &[PagePath],
) -> Vec<PagePath> {
    let resolver = catalog.resolver();
    let linking = in_parallel(catalog.own(), |entry| {
        let page = store::read(project, &entry.path).logged()?;
        resolver.targets(&page).any(|it| targets.contains(it)).then(|| entry.path.clone())
    });
    linking.into_iter().flatten().collect()
}

struct Relinker<'a> {
    from: &'a PagePath,
    to: &'a PagePath,
    before: Resolver,
    after: Resolver,
}

impl Relinker<'_> {
    /// Changes the links' targets, and no other byte.
    fn mend(&self, path: &PagePath, bytes: &[u8]) -> Result<Vec<u8>, Invalid> {
        let page = Page::parse(path, bytes)?;
        let (meta, body) = (&page.meta, page.body());
        let front_matter = page.front_matter();
        let in_body = references_in(body).filter_map(|(offset, link)| {
            Some((front_matter.len() + target_offset(body, offset, &link)?, link))
        });
        let typed = meta.links.iter().flat_map(|link| {
            typed_offsets(front_matter, &link.to)
                .map(|offset| (offset, Reference::new(LinkKind::Typed, &link.to)))
        });
        let targets: BTreeMap<_, _> = in_body.chain(typed).collect();
        let mut text = page.text.clone();
        for (start, link) in targets.into_iter().rev() {
            if let Some(new) = self.retarget(meta, &link) {
                text.replace_range(start..start + link.target.len(), &new);
            }
        }
        let bytes = page::decode(bytes)?.encode_with_endings(&text);
        let mended = |kind, name: &String| {
            self.retarget(meta, &Reference::new(kind, name)).unwrap_or_else(|| name.clone())
        };
        let mut keys = Edit::default();
        for (key, kind, names) in meta.slug_lists() {
            let new: Vec<_> = names.iter().map(|name| mended(kind, name)).collect();
            keys = keys.set_some(key, (new != *names).then_some(new));
        }
        if keys.has_keys() { keys.apply(&bytes) } else { Ok(bytes) }
    }

    /// The new target of a link to the moved page, in the form that it had. One that gives the
    /// page's title needs none.
    fn retarget(&self, meta: &Meta, link: &Reference) -> Option<String> {
        let (path, fragment) =
            link.target.split_at(link.target.find(['#', '?']).unwrap_or(link.target.len()));
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let leads_there = |target: &str| {
            self.after.resolve(meta, &Reference::new(link.kind, target)) == Some(self.to)
        };
        let is_by_slug = name.trim_end_matches(".md") == self.from.slug();
        if self.before.resolve(meta, link) != Some(self.from)
            || (!is_by_slug && leads_there(&link.target))
        {
            return None;
        }
        let name = format!(
            "{}{}{fragment}",
            self.to.slug(),
            if name.ends_with(".md") { ".md" } else { "" }
        );
        let is_file_link = link.kind == LinkKind::Markdown;
        let in_place = format!("{folder}{name}");
        let changes_folder = self.from.page_type() != self.to.page_type();
        if link.kind == LinkKind::Supersedes
            || (leads_there(&in_place) && !(is_file_link && changes_folder))
        {
            return Some(in_place);
        }
        Some(format!(
            "{}{}/{name}",
            if is_file_link { "../../" } else { "" },
            self.to.page_type().folder()
        ))
    }
}

/// Where the target of the link at `offset` is written: in the link, or in its definition.
fn target_offset(body: &str, offset: usize, link: &Reference) -> Option<usize> {
    let after = |start: usize, lead: &str| {
        Some(start + body[start..].find(&format!("{lead}{}", link.target))? + lead.len())
    };
    if link.kind == LinkKind::Wiki {
        return after(offset, "[[");
    }
    let in_link = ["](", "](<"].into_iter().filter_map(|lead| after(offset, lead)).min();
    let definition = || ["]: ", "]: <"].into_iter().find_map(|lead| after(0, lead));
    let is_first_bracket = |place: &usize| body[offset..*place].matches(']').count() == 1;
    in_link.filter(is_first_bracket).or_else(definition).or(in_link)
}

/// Where `target` is the value of a key `to`. Setting the key `links` would lay out all of it anew.
fn typed_offsets<'a>(front_matter: &'a str, target: &'a str) -> impl Iterator<Item = usize> {
    front_matter.match_indices(target).map(|(offset, _)| offset).filter(|offset| {
        let (before, after) = (&front_matter[..*offset], &front_matter[offset + target.len()..]);
        let key = before.trim_end_matches(['"', '\'', ' ']).strip_suffix(':').unwrap_or_default();
        let key = key.trim_end_matches('"').strip_suffix("to");
        key.is_some_and(|lead| lead.ends_with([' ', '{', ',', '"']))
            && after.starts_with(['"', '\'', ' ', ',', '}', '\n'])
    })
}
