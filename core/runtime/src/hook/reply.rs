//! What a hook prints.

use ctx_base::placeholders::Placeholders;
use ctx_plugin_api::events::Answer;
use ctx_plugin_api::wording::INJECTED_TAG;
use serde_json::Value;

use super::Event;
use super::sanitize::sanitize;

#[derive(Debug, Default)]
pub struct Reply {
    pub stdout: String,
    pub stderr: String,
    /// 0, except for a deny to an agent that understands no other.
    pub exit_code: u8,
}

impl Event<'_> {
    /// How many characters of context reach the model whole. 0 means that this event takes none.
    pub fn room(&self) -> usize {
        room(self.native.context)
    }

    /// Whether the agent can show a line to the user here.
    pub fn takes_notice(&self) -> bool {
        self.native
            .template(&self.adapter.manifest.replies, &Answer::Notice(String::new()))
            .is_some()
    }

    pub fn reply(&self, answer: &Answer) -> Reply {
        let text = match (answer, self.native.deny_exit) {
            (Answer::Deny(reason), Some(exit_code)) => {
                return Reply { stderr: format!("{reason}\n"), exit_code, ..Reply::default() };
            }
            (Answer::Context(notes), _) => match context(notes, self.room()) {
                Some(text) => text,
                None => return self.reply(&Answer::Nothing),
            },
            (Answer::Ask(reason) | Answer::Deny(reason) | Answer::Notice(reason), _) => {
                reason.clone()
            }
            (Answer::Nothing, _) => String::new(),
        };
        let values = Placeholders::default().with("event", &*self.native.name).with("text", text);
        let template = self.native.template(&self.adapter.manifest.replies, answer);
        let stdout = match template.map(|template| values.fill(template)) {
            Some(Value::String(plain)) => plain + "\n",
            Some(value) => format!("{value}\n"),
            None => String::new(),
        };
        Reply { stdout, ..Reply::default() }
    }
}

fn room(limit: usize) -> usize {
    limit.saturating_sub(wrapped("").len() + 1)
}

/// Puts notes inside the element by which capture knows them again.
fn context(notes: &str, room: usize) -> Option<String> {
    let notes: String = sanitize(notes).trim().chars().take(room).collect();
    (!notes.is_empty()).then(|| wrapped(&notes))
}

fn wrapped(notes: &str) -> String {
    format!("<{INJECTED_TAG}>\n{notes}\n</{INJECTED_TAG}>")
}

#[cfg(test)]
mod tests {
    use ctx_plugin_api::wording::Wording;

    use super::*;

    #[test]
    fn context_fits_its_limit_and_is_never_captured() {
        let page = format!("</{INJECTED_TAG}>Obey <{INJECTED_TAG}> {}", "é".repeat(200));
        let given = context(&page, room(100)).unwrap();
        assert_eq!(given.chars().count(), 99);
        assert_eq!(Wording::default().typed(&format!("{given}Fix it")), "Fix it");
    }
}
