//! The part of the graph that follows from the journal and the pages. It is worked out on each
//! use and never stored.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use ctx_base::{Result, text};

use super::node::{Direction, Identity, Link};
use super::schema::{self, ARTIFACT, BRANCH, MODEL, PAGE, PROJECT, Properties, SESSION, TOPIC};
use crate::Project;
use crate::catalog::{Catalog, Summary};
use crate::journal::Journal;
use crate::page::{GlobIndex, LinkKind, Origin, PagePath, PageType, PathGlob, Reference};

#[derive(Default)]
pub(super) struct Derived {
    pub nodes: BTreeMap<Identity, Properties>,
    /// All links but those to the files that sessions touched.
    stated: Vec<Link>,
    /// Each session's id with a file that it touched.
    touches: Vec<(String, String)>,
    globs: Vec<(Identity, PathGlob)>,
    /// Built on first use, since the links far outnumber the nodes and a search needs none.
    linked: OnceLock<Linked>,
}

struct Linked {
    /// Sorted.
    links: Vec<Link>,
    /// Positions in `links`.
    by_end: HashMap<Identity, Vec<usize>>,
}

impl Derived {
    pub fn of(project: &Project, journal: &Journal) -> Result<Self> {
        let mut graph = Self::default();
        graph.add_sessions(project, journal)?;
        graph.add_pages(&Catalog::load(project)?);
        Ok(graph)
    }

    pub fn links(&self) -> &[Link] {
        &self.linked().links
    }

    fn linked(&self) -> &Linked {
        self.linked.get_or_init(|| {
            let to_file = |from, kind: &str, file| Link {
                from,
                kind: kind.to_owned(),
                to: Identity::new(ARTIFACT, file),
            };
            let mut links = self.stated.clone();
            let touches = self.touches.iter();
            links.extend(
                touches.clone().map(|(id, file)| {
                    to_file(Identity::new(SESSION, id), "TOUCHED", file.as_str())
                }),
            );
            let files = BTreeSet::from_iter(touches.map(|(_, file)| file.as_str()));
            let index =
                GlobIndex::new(Vec::from_iter(files), self.globs.iter().map(|(_, glob)| glob));
            for (page, glob) in &self.globs {
                links.extend(
                    index.covered_by(glob).map(|file| to_file(page.clone(), "GOVERNS", file)),
                );
            }
            links.sort();
            links.dedup();
            let mut by_end = HashMap::<_, Vec<_>>::new();
            for (position, link) in links.iter().enumerate() {
                for end in [&link.from, &link.to] {
                    by_end.entry(end.clone()).or_default().push(position);
                }
            }
            Linked { links, by_end }
        })
    }

    pub fn links_of(&self, node: &Identity, direction: Direction) -> impl Iterator<Item = &Link> {
        let Linked { links, by_end } = self.linked();
        let links = by_end.get(node).into_iter().flatten().map(|position| &links[*position]);
        links.filter(move |link| match direction {
            Direction::Out => link.from == *node,
            Direction::In => link.to == *node,
            Direction::Both => true,
        })
    }

    fn add_sessions(&mut self, project: &Project, journal: &Journal) -> Result<()> {
        let folder = project.main_root().to_string_lossy();
        let name =
            project.main_root().file_name().map_or(folder.clone(), |name| name.to_string_lossy());
        let mut sessions = journal.sql().prepare(
            "SELECT session_id, agent, branch, model,
                    (SELECT substr(user, 1, 500) FROM turns WHERE session = sessions.id ORDER BY at, id LIMIT 1)
             FROM sessions",
        )?;
        let mut rows = sessions.query([])?;
        while let Some(row) = rows.next()? {
            let (id, agent): (String, String) = (row.get(0)?, row.get(1)?);
            let [branch, model, prompt]: [Option<String>; 3] =
                [row.get(2)?, row.get(3)?, row.get(4)?];
            let Some(prompt) = prompt else { continue };
            let title = text::one_line(&prompt, 80);
            let session = self.add(
                SESSION,
                &id,
                &[
                    ("session_id", Some(&id)),
                    ("title", Some(&title)),
                    ("first_prompt", Some(&prompt)),
                    ("tool", Some(&agent)),
                    ("model", model.as_deref()),
                    ("git_branch", branch.as_deref()),
                    ("project_path", Some(&folder)),
                ],
            );
            let this_project =
                self.add(PROJECT, &name, &[("name", Some(&name)), ("path", Some(&folder))]);
            self.link(&session, "IN_PROJECT", this_project);
            for (edge, kind, name) in
                [("ON_BRANCH", BRANCH, &branch), ("USED_MODEL", MODEL, &model)]
            {
                if let Some(name) = name {
                    let named = self.add(kind, name, &[("name", Some(name))]);
                    self.link(&session, edge, named);
                }
            }
        }
        let mut touches = journal.sql().prepare(
            "SELECT session_id, path FROM touches
             JOIN turns ON turns.id = turn JOIN sessions ON sessions.id = session",
        )?;
        let mut rows = touches.query([])?;
        while let Some(row) = rows.next()? {
            let file: String = row.get(1)?;
            self.add_artifact(&file);
            self.touches.push((row.get(0)?, file));
        }
        Ok(())
    }

    fn add_pages(&mut self, catalog: &Catalog) {
        // A slug means the wiki's page before the source of the same name.
        let mut pages: Vec<_> = catalog.pages_with_status().collect();
        // The graph can be exported for others to see.
        pages.retain(|(path, _)| path.origin() != Origin::Personal);
        pages.sort_by_key(|(path, _)| (path.page_type() == PageType::Source, path.origin()));
        let nodes: HashMap<_, _> =
            pages.iter().map(|(path, summary)| (*path, self.add_page(path, summary))).collect();
        let resolver = catalog.resolver();
        for (path, Summary { meta, page_links, .. }) in pages {
            let page = &nodes[path];
            let target_of = |link: &Reference| nodes.get(resolver.resolve(&meta, link)?).cloned();
            for tag in &meta.tags {
                let topic = self.add(TOPIC, tag, &[("name", Some(tag))]);
                self.link(page, "HAS_TOPIC", topic);
            }
            for link in meta.references().map(|(_, link)| link).chain(page_links) {
                let edge = match link.kind {
                    LinkKind::Related | LinkKind::Wiki | LinkKind::Markdown => "RELATES_TO",
                    LinkKind::Source => "HAS_SOURCE",
                    LinkKind::Supersedes => "SUPERSEDES",
                    LinkKind::Typed => continue,
                };
                if let Some(other) = target_of(&link).filter(|other| other != page) {
                    self.link(page, edge, other);
                }
            }
            for link in &meta.links {
                let other = target_of(&Reference::new(LinkKind::Typed, &link.to));
                let other = other.unwrap_or_else(|| self.add_artifact(&link.to));
                self.link(page, &schema::edge_name(&link.kind), other);
            }
            self.globs.extend(meta.paths.iter().map(|glob| (page.clone(), PathGlob::new(glob))));
        }
    }

    fn add_page(&mut self, path: &PagePath, summary: &Summary) -> Identity {
        let slug_is_taken = self.nodes.contains_key(&Identity::new(PAGE, path.slug()));
        self.add(
            PAGE,
            if slug_is_taken { path.as_str() } else { path.slug() },
            &[
                ("slug", Some(path.slug())),
                ("title", Some(&summary.title)),
                ("type", Some(path.page_type().name())),
                ("status", Some(summary.meta.status.name())),
                ("kind", summary.meta.kind.as_deref()),
                ("author", summary.meta.author.as_deref()),
                ("summary", summary.meta.reasoning_summary.as_deref().or(Some(&summary.lead))),
            ],
        )
    }

    fn add_artifact(&mut self, place: &str) -> Identity {
        let (property, kind) =
            if place.contains("://") { ("url", "doc") } else { ("path", "file") };
        self.add(
            ARTIFACT,
            place,
            &[("name", Some(place)), (property, Some(place)), ("kind", Some(kind))],
        )
    }

    fn add(
        &mut self,
        kind: &'static str,
        key: &str,
        properties: &[(&str, Option<&str>)],
    ) -> Identity {
        let identity = Identity::new(kind, key);
        let given = properties.iter().filter_map(|(name, value)| {
            Some((name.to_string(), value.filter(|value| !value.is_empty())?.to_owned()))
        });
        self.nodes.entry(identity.clone()).or_insert_with(|| given.collect());
        identity
    }

    fn link(&mut self, from: &Identity, kind: &str, to: Identity) {
        self.stated.push(Link { from: from.clone(), kind: kind.to_owned(), to });
    }
}
