//! Which project an event belongs to. A conversation stays with the project that it began in, so
//! that a `cd` neither lifts that project's rules nor splits a turn between two journals.

use std::fs;
use std::path::{Path, PathBuf};

use ctx_base::{Logged, files, system, text};
use ctx_knowledge::Project;
use ctx_plugin_api::events::Moment;
use ctx_runtime::hook::{Call, Event};

/// The project, if any, and the agent's folder. `near` is the project around `own_dir`, where the
/// hook runs. The payload counts first: a user's own hooks may run in HOME.
pub fn locate(
    call: &Call,
    event: &Event<'_>,
    own_dir: &Path,
    near: Option<Project>,
) -> (Option<Project>, PathBuf) {
    let folders = event.folders();
    let first = folders.first().map_or(own_dir, PathBuf::as_path);
    if call.root.is_some() {
        return (near, first.into());
    }
    let (here, cwd) = match near {
        near if folders.is_empty() || first == own_dir && near.is_some() => (near, first),
        _ => {
            let mut around =
                folders.iter().filter_map(|it| Some((Project::discover(it).ok()?, it)));
            around.next().map_or((None, first), |(project, folder)| (Some(project), folder))
        }
    };
    let began_in = event.start_dir().filter(|start| start != cwd).and_then(|start| {
        Project::discover(&start).ok().or_else(|| project_of_turn(event, here.as_ref()))
    });
    // In another worktree of the same project, it is that worktree's files that count.
    let is_other =
        |began: &Project| here.as_ref().is_none_or(|it| it.main_root() != began.main_root());
    (began_in.filter(is_other).or(here), cwd.into())
}

/// For an agent that was started outside any project: the one that it was in at the turn's prompt.
fn project_of_turn(event: &Event<'_>, here: Option<&Project>) -> Option<Project> {
    let name = text::short_hash(format!("{} {}", event.agent(), event.session), 16);
    let file = system::data_dir().ok()?.join("running-turns").join(name);
    if let (Moment::Prompt, Some(project)) = (event.native.is, here) {
        files::write_private(&file, project.checkout().to_str()?).logged();
        return None;
    }
    let checkout = fs::read_to_string(&file).ok()?;
    if matches!(event.native.is, Moment::Prompt | Moment::TurnEnd | Moment::SessionEnd) {
        files::remove(&file).logged();
    }
    Project::discover(checkout.as_ref()).ok().filter(|_| event.native.is != Moment::Prompt)
}
