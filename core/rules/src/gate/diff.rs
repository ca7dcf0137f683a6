//! Applies the rules on content to files that have already changed, as on a branch.

use std::rc::Rc;

use ctx_base::text;
use ctx_knowledge::page::{Action, Rule};

use super::PageRules;
use super::change::Change;
use super::content_rule::ContentRule;
use super::hits::{Scope, shortened};
use super::paths::{Extent, Target};

pub struct ContentRules<'a>(Vec<(&'a PageRules, &'a Rule, Scope<'a>, ContentRule<'a>)>);

pub struct Addition {
    pub line: usize,
    pub action: Action,
    pub message: String,
}

impl<'a> ContentRules<'a> {
    pub fn of(pages: &'a [PageRules]) -> Self {
        let rules = pages.iter().flat_map(|page| page.rules.iter().map(move |rule| (page, rule)));
        let parsed = rules.filter_map(|(page, rule)| {
            Some((page, rule, Scope::of(rule, false, None), ContentRule::of(rule)?.ok()?))
        });
        Self(parsed.collect())
    }

    /// `path` starts at the top of the project.
    pub fn covers(&self, path: &str) -> bool {
        let target = target(path);
        self.0.iter().any(|(_, _, scope, _)| scope.holds(&target))
    }

    pub fn additions(&self, path: &str, before: &str, after: &str) -> Vec<Addition> {
        let (target, mut additions) = (target(path), Vec::new());
        for (page, rule, _, content) in
            self.0.iter().filter(|(_, _, scope, _)| scope.holds(&target))
        {
            let reason = rule.reason.as_ref().unwrap_or(&page.reason);
            additions.extend(content.added(before, after).into_iter().take(MAX_PER_FILE).map(
                |(at, found)| Addition {
                    line: text::line_of(after, at),
                    action: rule.action,
                    message: format!(
                        "adds `{}`, which breaks the rule \"{}\" ({}): {reason}",
                        shortened(found),
                        page.title,
                        page.path
                    ),
                },
            ));
        }
        additions
    }
}

/// More lines of one file and one rule would tell the reader nothing new.
const MAX_PER_FILE: usize = 20;

fn target(path: &str) -> Target {
    Target::new(path.into(), Some(path.into()), Extent::File, Rc::new(Change::Unknown))
}
