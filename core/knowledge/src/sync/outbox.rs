//! Carries pages on a branch of the code, for an agent that may push nowhere else. Beside a changed
//! page lies the id of the version that it was based on, so that a teammate's later edit survives.

use std::path::PathBuf;

use ctx_base::{Code, Error, Logged, Result, Warning, files, text};

use super::{At, Network, PullDoc, Push, proposed_remote, show};
use crate::page::{self, MAX_PAGE_BYTES, Origin, PagePath};
use crate::{Project, history, store};

const OUTBOX: &str = ".contexo-outbox";

impl Push {
    pub(super) fn write_to_outbox(&mut self) -> Result<()> {
        let (project, address) = (&self.session.project, &self.session.transport.address);
        if proposed_remote(project.root()).is_none_or(|code| code.shown != address.shown()) {
            let message = format!(
                "the team keeps its pages apart from the code, at {}, so they may not travel with it",
                address.shown()
            );
            return Err(Error::new(Code::Forbidden, message).advise("ctx remote get"));
        }
        for page in self.batch.iter().filter(|_| !self.request.dry_run) {
            let [file, base] = files_of(project, &page.path)?;
            match page.replaces {
                Some(version) => files::write(&base, format!("{}\n", version.sha))?,
                None => files::remove(&base)?,
            }
            files::write(&file, &page.bytes)?;
        }
        if !self.removals.is_empty() {
            let message = "the outbox cannot remove a page; ask a teammate to remove these";
            let paths = self.removals.drain(..).map(|removal| removal.path).collect::<Vec<_>>();
            self.document.warnings.push(Warning::new("not_removed", message).about(&paths));
        }
        self.document.outbox = Some(OUTBOX);
        Ok(())
    }
}

/// Moves the outbox's pages among this person's own, after a pull. One that clashes stays.
pub fn empty_outbox(project: &Project, pull: &mut PullDoc) {
    for path in listed(project) {
        match take(project, &path) {
            Ok(()) => pull.from_outbox.push(path),
            Err(error) => {
                let message = format!("{OUTBOX}/{path} stays where it is: {error}");
                pull.warnings.push(Warning::new("left_in_outbox", message).about([&path]));
            }
        }
    }
}

/// Names the outbox's pages that differ from this person's own.
pub fn outbox_warning(project: &Project) -> Option<Warning> {
    let mut waiting = listed(project);
    waiting.retain(|path| {
        let carried =
            files_of(project, path).and_then(|[file, _]| files::read(&file, MAX_PAGE_BYTES));
        carried.logged() != store::read_bytes(project, path).logged()
    });
    let message =
        format!("pages wait in {OUTBOX}; take them with `ctx pull --outbox`, and push them");
    (!waiting.is_empty()).then(|| Warning::new("outbox_waiting", message).about(&waiting))
}

fn take(project: &Project, path: &PagePath) -> Result<()> {
    let [file, base_file] = files_of(project, path)?;
    let carried = files::read(&file, MAX_PAGE_BYTES)?.unwrap_or_default();
    let base = match files::read_text(&base_file, 100)? {
        Some(sha) => Some(show(project, path, &At::Commit(sha.trim().into()), Network::Offline)?),
        None => None,
    };
    let clash = |cause: String| {
        Error::new(
            Code::Conflict,
            format!("{cause}. Copy what you want by hand, and delete the file"),
        )
    };
    store::update(project, path, |own| {
        let own = match (own, &base) {
            (Some(own), _) => own,
            (None, None) => return Ok(carried.clone()),
            (None, Some(_)) => return Err(clash("the page has been removed".into())),
        };
        let decode = |bytes| page::decode(bytes).map_err(|invalid| invalid.into_error(path));
        let sides = [decode(base.as_deref().unwrap_or_default())?, decode(own)?, decode(&carried)?];
        let [base, ours, theirs] = sides.each_ref().map(|side| text::with_lf(&side.text));
        let merged = history::merge(&base, &ours, &theirs)
            .map_err(|both| clash(format!("a teammate has also changed {}", both.places())))?;
        Ok(sides[1].encode_with_endings(&merged))
    })?;
    files::remove(&file).and_then(|()| files::remove(&base_file))?;
    files::remove_empty_folders(&file, |folder| folder == project.checkout());
    Ok(())
}

fn listed(project: &Project) -> Vec<PagePath> {
    let mut paths = store::paths_in(&project.checkout().join(OUTBOX), &Origin::Project);
    paths.sort();
    paths
}

/// A page's file in the outbox, and that of its base. ctx makes no link there, so one came with
/// the branch, and could lead to any file of the user's.
fn files_of(project: &Project, path: &PagePath) -> Result<[PathBuf; 2]> {
    let root = project.checkout();
    let files = ["", ".base"].map(|ending| root.join(format!("{OUTBOX}/{path}{ending}")));
    let mut parts = files.iter().flat_map(|file| file.ancestors().take_while(|part| *part != root));
    match parts.find(|part| part.is_symlink()) {
        Some(link) => {
            Err(Error::new(Code::Untrusted, "this is a link; remove it").within(link.display()))
        }
        None => Ok(files),
    }
}
