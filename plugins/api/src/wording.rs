//! Separates what a person typed from what the agent, or ctx, wrapped around it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The element around all that ctx puts in front of a model. It is never captured.
pub const INJECTED_TAG: &str = "team-notes";
/// The first line of a task that ctx gives to an agent's CLI. Nobody typed it, so it is no turn.
pub const OWN_TASK: &str = "[An automated task from ctx]";

/// What an agent adds to the words of a conversation, in its hooks and its transcripts alike.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Wording {
    /// Elements that the agent adds to a prompt. `hint` removes `<hint …>…</hint>` where it opens
    /// a line or ends the prompt.
    pub added_tags: Vec<String>,
    /// The element that holds the typed words, in a prompt that has it.
    pub prompt_tag: Option<String>,
    /// The heading that the typed words follow, in a prompt that has it.
    pub prompt_after: Option<Headings>,
    /// A prompt that starts with one of these was not typed. One `*` stands for any text in the line.
    pub notices: Vec<String>,
    /// Texts that stand in an answer for something that is missing.
    pub placeholders: Vec<String>,
    /// The agent may put quotes around a prompt that has spaces.
    pub quoted: bool,
}

/// One heading, or those of several versions of the agent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a heading, or a list of headings")]
pub enum Headings {
    One(String),
    AnyOf(Vec<String>),
}

impl Headings {
    /// With nothing after the heading, what stands before it is the request, such as review comments.
    fn text_after<'a>(&self, text: &'a str) -> Option<&'a str> {
        let headings = match self {
            Self::One(heading) => std::slice::from_ref(heading),
            Self::AnyOf(headings) => headings,
        };
        let (_, after) = headings.iter().find_map(|heading| text.split_once(heading))?;
        Some(after).filter(|after| !after.trim().is_empty())
    }
}

impl Wording {
    /// The words that the person typed. Empty for a message that the agent made up.
    pub fn typed(&self, prompt: &str) -> String {
        let mut text = without_element(prompt.to_owned(), INJECTED_TAG, Where::Anywhere);
        let inner = self.prompt_tag.as_ref().and_then(|tag| {
            let (_, rest) = text.split_once(&format!("<{tag}>"))?;
            Some(rest.rsplit_once(&format!("</{tag}>"))?.0)
        });
        if let Some(typed) = inner.map(str::trim) {
            return if self.is_notice(typed) { String::new() } else { typed.to_owned() };
        }
        for tag in &self.added_tags {
            text = without_element(text, tag, Where::Apart);
        }
        let after = self.prompt_after.as_ref().and_then(|headings| headings.text_after(&text));
        let typed = after.unwrap_or(&text).trim();
        if self.is_notice(typed) {
            return String::new();
        }
        self.quoted.then(|| unquoted(typed)).flatten().unwrap_or_else(|| typed.to_owned())
    }

    fn is_notice(&self, prompt: &str) -> bool {
        prompt.trim_start_matches('"').starts_with(OWN_TASK)
            || self.notices.iter().any(|notice| {
                let (start, later) = notice.split_once('*').unwrap_or((notice, ""));
                let rest = prompt.strip_prefix(start);
                rest.is_some_and(|rest| rest.lines().next().unwrap_or_default().contains(later))
            })
    }

    /// The words that the agent answered.
    pub fn answered(&self, answer: &str) -> String {
        let mut text = without_element(answer.to_owned(), INJECTED_TAG, Where::Anywhere);
        for placeholder in &self.placeholders {
            text = text.replace(placeholder, "");
        }
        text.trim().to_owned()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Where {
    Anywhere,
    /// Not inside a sentence, where it is a person who writes about the element.
    Apart,
}

fn without_element(text: String, tag: &str, place: Where) -> String {
    if !text.contains("</") {
        return text;
    }
    let (open, close) = (format!("<{tag}"), format!("</{tag}>"));
    let mut kept = String::new();
    let mut rest = text.as_str();
    while let Some(end) = rest.find(&close) {
        let (inside, after) = (&rest[..end], &rest[end + close.len()..]);
        let ends_text = after.trim_start().is_empty();
        let opens = |start: &usize| {
            let before = inside[..*start].trim_end_matches([' ', '\t']);
            let apart = before.is_empty() || before.ends_with(['\n', '>']) || ends_text;
            inside[start + open.len()..].starts_with(['>', ' ', '\n'])
                && (apart || place == Where::Anywhere)
        };
        // The last opening, so that an earlier mention of the tag does not take a person's words.
        let start = inside.rmatch_indices(&open).map(|(start, _)| start).find(opens);
        kept.push_str(&rest[..start.unwrap_or(end + close.len())]);
        rest = after;
    }
    kept + rest
}

fn unquoted(text: &str) -> Option<String> {
    let inner = text.strip_prefix('"')?.strip_suffix('"')?;
    let all_escaped = !inner.replace("\\\"", "").contains('"');
    (inner.contains(' ') && all_escaped).then(|| inner.replace("\\\"", "\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_typed_words_remain() {
        let wording = Wording {
            added_tags: vec!["hint".into()],
            prompt_tag: Some("query".into()),
            notices: vec!["[Stopped".into()],
            quoted: true,
            ..Wording::default()
        };
        for (sent, typed) in [
            ("<hint>a</hint><hint n=2>b</hint>\n\nFix it<hint>c</hint>", "Fix it"),
            ("Fix <team-notes from=\"x\">\nnote</team-notes>it", "Fix it"),
            ("Is <team-notes> ours?\n<team-notes>note</team-notes>", "Is <team-notes> ours?"),
            ("Why is <hint>x</hint> dropped?", "Why is <hint>x</hint> dropped?"),
            ("<hints>mine</hint>", "<hints>mine</hint>"),
            ("<time>1</time>\n<query>\nFix it\n</query>", "Fix it"),
            ("[Stopped by user]", ""),
            (r#""Say \"hi\" now""#, r#"Say "hi" now"#),
            (r#""a b" or "c""#, r#""a b" or "c""#),
        ] {
            assert_eq!(wording.typed(sent), typed, "{sent}");
        }
    }
}
