//! The question of `ctx import` and `ctx generate`.

use ctx_app::import::Selection;
use ctx_base::Result;

use crate::cli;

/// Asks which of a list's items to take. `None` for none.
pub fn ask(verb: &str, last: usize) -> Result<Option<Selection>> {
    let declines =
        |answer: &str| ["none", "no", "n", "q"].contains(&answer.trim().to_lowercase().as_str());
    let answer: String = dialoguer::Input::new()
        .with_prompt(format!("{verb} which? (1,3-5, all or none)"))
        .default("all".to_owned())
        .validate_with(|answer: &String| match declines(answer) {
            true => Ok(()),
            false => Selection::parse(answer, last).map(drop),
        })
        .interact_text()
        .map_err(cli::prompt_failed)?;
    if declines(&answer) { Ok(None) } else { Selection::parse(&answer, last).map(Some) }
}
