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

/// Positions, since a glob may link its page to thousands of files.
#[derive(Default)]
struct Linked {
    /// In `stated`.
    stated_by_end: HashMap<Identity, Vec<usize>>,
    /// Those that sessions touched.
    files: Vec<Identity>,
    /// Each session or page, with its kind of link and the positions of its files.
    fans: Vec<(Identity, &'static str, Vec<usize>)>,
    /// In `fans`.
    fans_by_source: HashMap<Identity, Vec<usize>>,
    /// For each file, its position and the positions of the fans that reach it.
    fans_by_file: HashMap<Identity, (usize, Vec<usize>)>,
}

impl Linked {
    fn link(&self, fan: usize, file: usize) -> Link {
        let (from, kind, _) = &self.fans[fan];
        Link { from: from.clone(), kind: (*kind).to_owned(), to: self.files[file].clone() }
    }

    fn links_in(&self, fan: usize) -> impl Iterator<Item = Link> {
        self.fans[fan].2.iter().map(move |file| self.link(fan, *file))
    }
}

impl Derived {
    pub fn of(project: &Project, journal: &Journal) -> Result<Self> {
        let mut graph = Self::default();
        graph.add_sessions(project, journal)?;
        graph.add_pages(&Catalog::load(project)?);
        Ok(graph)
    }

    /// A link may come more than once.
    pub fn links(&self) -> impl Iterator<Item = Link> {
        let linked = self.linked();
        let to_files = (0..linked.fans.len()).flat_map(move |fan| linked.links_in(fan));
        self.stated_links().chain(to_files)
    }

    /// All but the fans: the links of a session or a page to its files, which may be millions.
    pub fn stated_links(&self) -> impl Iterator<Item = Link> {
        self.stated.iter().cloned()
    }

    /// For each session or page, its kind of link to files and how many it reaches.
    pub fn fan_sizes(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let Linked { fans, fans_by_source, .. } = self.linked();
        fans_by_source.values().map(|own| {
            let mut files: Vec<_> = own.iter().flat_map(|fan| &fans[*fan].2).collect();
            files.sort();
            files.dedup();
            (fans[own[0]].1, files.len())
        })
    }

    pub fn fans_hold(&self, link: &Link) -> bool {
        let Linked { fans, fans_by_file, .. } = self.linked();
        let mut reaching = fans_by_file.get(&link.to).into_iter().flat_map(|(_, fans)| fans);
        reaching.any(|fan| fans[*fan].0 == link.from && fans[*fan].1 == link.kind)
    }

    pub fn links_of(&self, node: &Identity, direction: Direction) -> impl Iterator<Item = Link> {
        let linked = self.linked();
        let (is_out, is_in) =
            (!matches!(direction, Direction::In), !matches!(direction, Direction::Out));
        let stated = linked.stated_by_end.get(node).into_iter().flatten();
        let stated = stated
            .map(|position| &self.stated[*position])
            .filter(move |link| (is_out && link.from == *node) || (is_in && link.to == *node));
        let outgoing = linked.fans_by_source.get(node).filter(|_| is_out).into_iter().flatten();
        let incoming = linked.fans_by_file.get(node).filter(|_| is_in).into_iter();
        let incoming = incoming
            .flat_map(move |(file, fans)| fans.iter().map(move |fan| linked.link(*fan, *file)));
        stated.cloned().chain(outgoing.flat_map(move |fan| linked.links_in(*fan))).chain(incoming)
    }

    fn linked(&self) -> &Linked {
        self.linked.get_or_init(|| {
            let mut linked = Linked::default();
            for (position, link) in self.stated.iter().enumerate() {
                for end in [&link.from, &link.to] {
                    linked.stated_by_end.entry(end.clone()).or_default().push(position);
                }
            }
            let files = BTreeSet::from_iter(self.touches.iter().map(|(_, file)| file.as_str()));
            let positions: HashMap<&str, usize> = files.iter().copied().zip(0..).collect();
            linked.files = files.iter().map(|file| Identity::new(ARTIFACT, file)).collect();
            for touches in self.touches.chunk_by(|a, b| a.0 == b.0) {
                let files = touches.iter().map(|(_, file)| positions[file.as_str()]).collect();
                linked.fans.push((Identity::new(SESSION, &touches[0].0), "TOUCHED", files));
            }
            let index =
                GlobIndex::new(Vec::from_iter(files), self.globs.iter().map(|(_, glob)| glob));
            for (page, glob) in &self.globs {
                linked.fans.push((page.clone(), "GOVERNS", index.positions(glob).collect()));
            }
            let mut reaching = vec![Vec::new(); linked.files.len()];
            for (fan, (source, _, files)) in linked.fans.iter().enumerate() {
                linked.fans_by_source.entry(source.clone()).or_default().push(fan);
                files.iter().for_each(|file| reaching[*file].push(fan));
            }
            for (position, (file, fans)) in linked.files.iter().zip(reaching).enumerate() {
                let known = linked.fans_by_file.entry(file.clone());
                known.or_insert((position, Vec::new())).1.extend(fans);
            }
            linked
        })
    }

    fn add_sessions(&mut self, project: &Project, journal: &Journal) -> Result<()> {
        let folder = project.main_root().to_string_lossy();
        let name =
            project.main_root().file_name().map_or(folder.clone(), |name| name.to_string_lossy());
        let sessions = "SELECT session_id, agent, branch, model,
                    (SELECT substr(user, 1, 500) FROM turns WHERE session = sessions.id ORDER BY at, id LIMIT 1)
             FROM sessions";
        type Row = (String, String, Option<String>, Option<String>, Option<String>);
        let sessions: Vec<Row> = journal.rows(sessions, [], |row| row.try_into())?;
        for (id, agent, branch, model, prompt) in sessions {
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
        let touches = "SELECT session_id, path FROM touches
             JOIN turns ON turns.id = turn JOIN sessions ON sessions.id = session";
        let touches: Vec<(String, String)> = journal.rows(touches, [], |row| row.try_into())?;
        touches.iter().for_each(|(_, file)| drop(self.add_artifact(file)));
        self.touches = touches;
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
