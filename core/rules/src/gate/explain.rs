//! A verdict in the words that an agent is given.

use ctx_base::{Code, Error, Result, text};

use super::{Hit, Precheck, Verdict};

const BLOCK: &str = include_str!("../../../../templates/rules/block.md");
const ASK: &str = include_str!("../../../../templates/rules/ask.md");
const CANNOT_ASK: &str = include_str!("../../../../templates/rules/cannot-ask.md");
const WARN: &str = include_str!("../../../../templates/rules/warn.md");
const MAX_HITS_SHOWN: usize = 5;

impl Precheck {
    /// The error of `--strict`, if a rule would stop the call.
    pub fn outcome(&self) -> Result<()> {
        let message = "a rule blocks this, or wants a person to confirm it";
        if self.verdict < Verdict::Ask {
            Ok(())
        } else {
            Err(Error::new(Code::CheckFailed, message))
        }
    }

    /// Empty when no rule applies. An agent that `can_ask` shows this text to its user in a dialog.
    pub fn explanation(&self, can_ask: bool) -> String {
        let template = match self.verdict {
            Verdict::Allow => return String::new(),
            Verdict::Warn => WARN,
            Verdict::Ask if can_ask => ASK,
            Verdict::Ask => CANNOT_ASK,
            Verdict::Block => BLOCK,
        };
        let warnings = self.warnings.iter().map(|warning| format!("- {}", warning.message));
        let lines: Vec<_> =
            self.hits.iter().take(MAX_HITS_SHOWN).map(Hit::line).chain(warnings).collect();
        let stopping = self
            .hits
            .iter()
            .take(MAX_HITS_SHOWN)
            .filter(|hit| hit.action > ctx_knowledge::page::Action::Warn);
        let mut ids: Vec<_> = stopping.clone().map(|hit| hit.id.clone()).collect();
        // One command can snooze in one project, so it is that of the strictest hit.
        if let Some(root) = stopping.clone().next().and_then(|hit| hit.project.as_ref()) {
            ids = stopping
                .filter(|hit| hit.project.as_ref() == Some(root))
                .map(|hit| hit.id.clone())
                .collect();
            ids.push(format!("--root {}", text::shell_word(&root.to_string_lossy())));
        }
        text::fill(template, &[("hits", &lines.join("\n")), ("ids", &ids.join(" "))])
            .trim_end()
            .to_owned()
    }
}

impl Hit {
    fn line(&self) -> String {
        let root =
            self.project.as_ref().map(|root| format!("{}/", root.display())).unwrap_or_default();
        let page = match &self.page {
            Some(page) if page.is_own() => format!(" ({root}.contexo/{page})"),
            Some(page) => format!(" ({page})"),
            None => String::new(),
        };
        format!("- `{}`: {}{page}: {}", self.matched, self.title, self.reason)
    }
}
