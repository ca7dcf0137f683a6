//! The folders of the pages that hold in a project without being its own. Both lie in the user's
//! data folder, so nothing that copies or commits the project carries them.

use std::path::PathBuf;

use ctx_base::paths::resolve_links;
use ctx_base::{IoContext, Logged, Result, files, system};

use super::{FOLDER, Project};
use crate::page::{Origin, Slug};

const PERSONAL: &str = "personal";

impl Project {
    /// The personal pages are a project without code, so they are written and synced like any.
    /// This creates it if it is missing.
    pub fn personal() -> Result<Self> {
        let root = system::data_dir()?.join(PERSONAL);
        system::create_private_dir(&root).at(&root)?;
        Self::create(&root)
    }

    /// That project, if it exists.
    pub fn existing_personal() -> Option<Self> {
        Self::open(&system::data_dir().ok()?.join(PERSONAL)).ok()
    }

    pub fn is_personal(&self) -> bool {
        self.root == resolve_links(&self.personal_root())
    }

    fn personal_root(&self) -> PathBuf {
        let data_dir = self.data_dir.clone().or_else(|| system::data_dir().logged());
        data_dir.unwrap_or_else(|| self.local_dir()).join(PERSONAL)
    }

    /// The folder that holds an origin's `wiki/` and `raw/`.
    pub fn pages_dir(&self, origin: &Origin) -> PathBuf {
        match origin {
            Origin::Project => self.dir(),
            Origin::Personal => self.personal_root().join(FOLDER),
            Origin::Followed(name) => self.followed_dir().join(name.as_str()),
        }
    }

    pub(crate) fn followed_dir(&self) -> PathBuf {
        self.local_dir().join("followed")
    }

    /// The followed remotes that have a copy here, whether or not the config still names them.
    pub(crate) fn followed_copies(&self) -> Vec<Slug> {
        let folders = files::entries(self.followed_dir());
        folders.filter_map(|folder| folder.file_name().to_str()?.parse().ok()).collect()
    }

    /// The origins whose pages hold here, in order. With no page but the project's own, this costs
    /// two looks at a folder.
    pub fn origins(&self) -> Vec<Origin> {
        let mut followed = self.followed_copies();
        // A typo in the config must not lift their rules.
        if let Some(config) = (!followed.is_empty()).then(|| self.config().logged()).flatten() {
            followed.retain(|name| config.follow.contains_key(name));
        }
        followed.sort();
        let has_personal = self.personal_root().is_dir() && !self.is_personal();
        let others = has_personal.then_some(Origin::Personal).into_iter();
        let others = others.chain(followed.into_iter().map(Origin::Followed));
        [Origin::Project].into_iter().chain(others).collect()
    }
}
