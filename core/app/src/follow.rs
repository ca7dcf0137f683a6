//! Following another remote's pages, and ending that.

use std::path::Path;

use ctx_base::paths::resolve_links;
use ctx_base::{Code, Error, Logged, Result, Warning};
use ctx_knowledge::Project;
use ctx_knowledge::sync::{self, Followed, RuleChange};
use schemars::JsonSchema;
use serde::Serialize;

use crate::pull::watching_rules;
use crate::sharing::arrivals;

#[derive(Default, Serialize, JsonSchema)]
pub struct FollowDoc {
    /// The remote that was just followed, or without a URL all of them.
    pub followed: Vec<Followed>,
    /// The rules that came into force or went out of it.
    pub rules: Vec<RuleChange>,
    pub warnings: Vec<Warning>,
}

#[derive(Serialize, JsonSchema)]
pub struct UnfollowDoc {
    pub unfollowed: Followed,
    /// The rules that went out of force.
    pub rules: Vec<RuleChange>,
}

pub fn list(project: &Project) -> Result<FollowDoc> {
    Ok(FollowDoc { followed: sync::followed(project)?, ..FollowDoc::default() })
}

pub fn follow(
    project: &Project,
    url: &str,
    branch: Option<&str>,
    may_prompt: bool,
) -> Result<FollowDoc> {
    let (followed, rules) =
        watching_rules(project, || sync::follow(project, url, branch, may_prompt))?;
    arrivals::record(project, followed.written.iter()).logged();
    let empty = (followed.pages == 0).then(|| {
        let Followed { url, branch, .. } = &followed;
        Warning::new("no_pages", format!("{url} has no pages on the branch {branch} yet"))
    });
    Ok(FollowDoc { followed: vec![followed], rules, warnings: Vec::from_iter(empty) })
}

/// The followed remote with this name or URL. Neither is needed where there is only one.
pub fn find(project: &Project, wanted: Option<&str>) -> Result<Followed> {
    let all = sync::followed(project)?;
    let is_named = |it: &Followed, wanted: &str| {
        let as_folder = std::path::absolute(wanted).map(|folder| resolve_links(&folder));
        [it.name.as_str(), it.url.as_str()].contains(&wanted)
            || as_folder.is_ok_and(|folder| folder == Path::new(&it.url))
    };
    let fitting: Vec<_> =
        all.iter().filter(|it| wanted.is_none_or(|wanted| is_named(it, wanted))).collect();
    let error = match (&fitting[..], wanted) {
        ([only], _) => return Ok((*only).clone()),
        ([], None) => Error::new(Code::NotFound, "this project follows no remote"),
        ([], Some(name)) => {
            Error::new(Code::NotFound, format!("this project does not follow `{name}`"))
        }
        _ => Error::usage("this project follows several remotes; name one"),
    };
    Err(all.iter().fold(error, |error, it| error.advise(format!("ctx unfollow {}", it.name))))
}

pub fn unfollow(project: &Project, unfollowed: Followed) -> Result<UnfollowDoc> {
    let ((), rules) = watching_rules(project, || sync::unfollow(project, &unfollowed.name))?;
    Ok(UnfollowDoc { unfollowed, rules })
}
