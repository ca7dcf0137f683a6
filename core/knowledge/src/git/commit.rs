//! Makes a commit of pages, without an index or a work tree.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;

use ctx_base::Result;
use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Oid, Repository};

use super::{Sha, Transport, program};

/// From this many files on, one pack is cheaper than a file for each. Git draws the same line.
const PACK_FROM: usize = 100;

/// Ends the first line of every commit, so that hosts do not build a branch that has no code.
pub const SKIP_CI: &str = " [skip ci]";

/// Vercel does not heed that. It reads this file from the branch that was pushed.
pub const NO_DEPLOYMENT: (&str, &[u8]) =
    ("vercel.json", b"{ \"git\": { \"deploymentEnabled\": false } }\n");

/// A path and its new content, or `None` to remove it.
pub type FileEdit<'a> = (&'a str, Option<&'a [u8]>);

pub struct NewCommit {
    pub sha: Sha,
    /// One for each file that was written, in order.
    pub blobs: Vec<Sha>,
    /// Why the commit is not signed, although git is set to sign.
    pub unsigned_because: Option<String>,
}

impl Transport {
    /// Commits `files` on top of `parent`. No ref moves. The author is whoever is signed in to a
    /// team server, or else git's own.
    pub fn commit(
        &self,
        parent: Option<Sha>,
        files: &[FileEdit],
        message: &str,
    ) -> Result<NewCommit> {
        let (tree, blobs) = if files.len() < PACK_FROM {
            write_tree(&self.repo.objects, parent, files)?
        } else {
            write_tree_as_pack(&self.repo.objects, parent, files)?
        };
        let (subject, body) = message.split_once('\n').unwrap_or((message, ""));
        let message = format!("{}{SKIP_CI}\n{body}", subject.trim_end());
        let signs = self.setting("commit.gpgsign");
        let signs = signs.is_some_and(|value| git2::Config::parse_bool(value).unwrap_or(false));
        let commit = |signing| self.commit_tree(tree, parent, &message, signing);
        let (sha, unsigned_because) = match signs.then(|| commit("-S")) {
            Some(Ok(sha)) => (sha, None),
            failed => (commit("--no-gpg-sign")?, failed.and_then(Result::err).map(|e| e.message)),
        };
        Ok(NewCommit { sha, blobs, unsigned_because })
    }

    /// The `git` program does this step, since only it can sign. A key may ask for its passphrase.
    fn commit_tree(
        &self,
        tree: Oid,
        parent: Option<Sha>,
        message: &str,
        signing: &str,
    ) -> Result<Sha> {
        let mut command = self.git();
        for (key, value) in self.missing_identity() {
            command.arg("-c").arg(format!("{key}={value}"));
        }
        if let Some(author) = self.login.as_ref().filter(|author| !author.name.trim().is_empty()) {
            command.env("GIT_AUTHOR_NAME", &author.name).env("GIT_AUTHOR_EMAIL", &author.email);
        }
        command
            .args(["-c", "i18n.commitEncoding=UTF-8", "commit-tree", signing])
            .arg(tree.to_string());
        if let Some(parent) = parent {
            command.arg("-p").arg(parent.to_string());
        }
        let limits = self.timeout.apply_to(&mut command);
        let printed = program::output_within(&mut command, message.as_bytes(), limits)?;
        String::from_utf8_lossy(&printed).trim().parse()
    }

    /// Stand-ins for someone who has never told git who they are.
    fn missing_identity(&self) -> impl Iterator<Item = (&'static str, String)> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let user = variable("USER").or_else(|| variable("USERNAME")).unwrap_or("unknown".into());
        let email = variable("EMAIL").unwrap_or_else(|| format!("{user}@localhost"));
        let identity = [("user.name", user), ("user.email", email)];
        identity.into_iter().filter(|(key, _)| self.setting(key).is_none())
    }
}

/// Writes the tree of `parent` with these changes. Also gives the blob of each file that was written.
pub fn write_tree(
    repo: &Repository,
    parent: Option<Sha>,
    files: &[FileEdit],
) -> Result<(Oid, Vec<Sha>)> {
    let baseline = match parent {
        Some(parent) => repo.find_commit(parent.0)?.tree()?,
        None => repo.find_tree(repo.treebuilder(None)?.write()?)?,
    };
    let mut update = TreeUpdateBuilder::new();
    let mut blobs = Vec::with_capacity(files.len());
    for (path, bytes) in files {
        let Some(bytes) = bytes else {
            update.remove(*path)?;
            continue;
        };
        let blob = repo.blob(bytes)?;
        update.upsert(*path, blob, FileMode::Blob)?;
        blobs.push(Sha(blob));
    }
    Ok((update.create_updated(repo, &baseline)?, blobs))
}

fn write_tree_as_pack(
    on_disk: &Repository,
    parent: Option<Sha>,
    files: &[FileEdit],
) -> Result<(Oid, Vec<Sha>)> {
    // A handle of its own, since all that it writes stays in memory from here on.
    let repo = Repository::open(on_disk.path())?;
    let database = repo.odb()?;
    database.add_new_mempack_backend(1000)?;
    let (root, blobs) = write_tree(&repo, parent, files)?;
    let mut pack = repo.packbuilder()?;
    pack.set_threads(0);
    pack.insert_object(root, None)?;
    let tree = repo.find_tree(root)?;
    let folders = files.iter().flat_map(|(path, _)| Path::new(path).ancestors().skip(1));
    for folder in folders.filter(|folder| *folder != Path::new("")).collect::<BTreeSet<_>>() {
        // A folder goes with its last file.
        if let Ok(entry) = tree.get_path(folder) {
            pack.insert_object(entry.id(), None)?;
        }
    }
    for blob in &blobs {
        pack.insert_object(blob.0, None)?;
    }
    pack.write(&on_disk.commondir().join("objects/pack"), 0)?;
    Ok((root, blobs))
}
