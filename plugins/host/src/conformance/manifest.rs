//! The checks that need only the manifest.

use std::collections::BTreeSet;

use ctx_plugin_api::Manifest;
use ctx_plugin_api::events::{Answer, Event, Moment};
use ctx_plugin_api::json::strings_in;
use ctx_plugin_api::manifest::is_plain_name;
use ctx_plugin_api::payload::ToolKind;

use super::Subject;

pub fn names(manifest: &Manifest) -> Vec<String> {
    let mut failures = Vec::new();
    let mut seen = BTreeSet::new();
    for name in manifest.events.iter().map(|event| &event.name).chain(&manifest.aliases) {
        if !is_plain_name(name) {
            failures.push(format!("`{name}` may hold only letters, digits, `.`, `_` and `-`"));
        } else if !seen.insert(name) {
            failures.push(format!("`{name}` is listed twice"));
        }
    }
    failures
}

pub fn wiring(subject: &Subject<'_>) -> Vec<String> {
    let (manifest, wiring) = (subject.manifest, &subject.manifest.wiring);
    let mut failures = Vec::new();
    let servers = wiring.mcp.iter().map(|file| (&file.project, &file.user));
    for (project, user) in
        servers.chain(wiring.hooks.iter().map(|file| (&file.project, &file.user)))
    {
        if project.is_none() && user.is_none() {
            failures.push("a file of `wiring` has neither `project` nor `user`".into());
        }
        let place = serde_json::to_value(project).unwrap_or_default();
        let leaves = |path: &&str| {
            path.starts_with(['/', '\\', '~', '$', '{'])
                || path.contains("..")
                || path.contains(':')
        };
        let outside = strings_in(&place).into_iter().filter(leaves);
        failures.extend(
            outside.map(|path| format!("the project file `{path}` is outside the project")),
        );
    }
    for file in &wiring.hooks {
        let unknown = file.events.iter().filter(|name| manifest.event(name).is_none());
        failures.extend(
            unknown.map(|name| format!("`wiring.hooks` lists `{name}`, which is no event")),
        );
        let entry = file.entry.to_string();
        let runs_ctx = ["{command}", "{posix}", "{powershell}", "{cmd}", "{plain}", "ctx"];
        if file.script.is_none() && !runs_ctx.iter().any(|words| entry.contains(words)) {
            failures
                .push("the `entry` of `wiring.hooks` runs nothing: it needs \"{command}\"".into());
        }
        if let Some(script) =
            file.script.as_deref().filter(|script| (subject.file)(script).is_none())
        {
            failures.push(format!("the script `{script}` is not beside the manifest"));
        }
    }
    if wiring.hooks.is_empty() != manifest.wired_events().next().is_none() {
        failures.push("`[[events]]` and `[[wiring.hooks]]` need each other".into());
    }
    failures
}

pub fn fields(subject: &Subject<'_>) -> Vec<String> {
    let Manifest { payload, tools, events, transcripts, .. } = subject.manifest;
    let can_read = payload.transcript.is_mapped() && subject.reader.is_some();
    let mut failures = Vec::new();
    for event in events {
        let about_tool = matches!(event.is, Moment::BeforeTool | Moment::AfterTool);
        let by_name = about_tool && event.tool.is_none();
        let shell = event.tool == Some(ToolKind::Shell) || by_name && !tools.shell.is_empty();
        let edit = event.tool == Some(ToolKind::Edit) || by_name && !tools.edit.is_empty();
        let needs = [
            (true, payload.session.is_mapped(), "`payload.session`"),
            (event.is == Moment::Prompt, payload.prompt.is_mapped(), "`payload.prompt`"),
            (
                event.is == Moment::TurnEnd,
                payload.answer.is_mapped() || can_read,
                "`payload.answer`, or `payload.transcript` and a reader",
            ),
            (by_name, payload.tool.is_mapped() && (shell || edit), "`payload.tool` and `[tools]`"),
            (
                shell,
                payload.command.is_mapped() || payload.commands.is_mapped(),
                "`payload.command`",
            ),
            (edit, payload.paths.is_mapped() || payload.patch.is_mapped(), "`payload.paths`"),
            (event.deny_exit.is_some(), event.deny, "`deny = true` beside `deny_exit`"),
            (
                event.deny || event.ask,
                event.is == Moment::BeforeTool,
                "to be `before_tool` to deny or ask",
            ),
        ];
        let unmet = needs.iter().filter(|(needed, met, _)| *needed && !met);
        failures.extend(unmet.map(|(_, _, what)| format!("`{}` needs {what}", event.name)));
    }
    if !transcripts.files.is_empty() && subject.reader.is_none() {
        failures.push("`transcripts.files` needs a reader".into());
    }
    failures
}

pub fn replies(manifest: &Manifest) -> Vec<String> {
    let per_event = manifest.events.iter().map(|event| {
        let failures = event_replies(manifest, event).into_iter();
        failures.map(|failure| format!("`{}`: {failure}", event.name))
    });
    per_event.flatten().collect()
}

fn event_replies(manifest: &Manifest, event: &Event) -> Vec<String> {
    let answers = [
        ("nothing", Answer::Nothing, false),
        ("context", Answer::Context(String::new()), event.context > 0),
        ("ask", Answer::Ask(String::new()), event.ask),
        ("deny", Answer::Deny(String::new()), event.deny && event.deny_exit.is_none()),
    ];
    let mut failures = Vec::new();
    for (name, answer, promised) in answers {
        let texts = event.template(&manifest.replies, &answer).map(strings_in).unwrap_or_default();
        if promised && !texts.contains(&"{text}") {
            failures.push(format!("needs `replies.{name}` with the placeholder \"{{text}}\""));
        }
        for text in texts {
            if ["allow", "approve"].contains(&text.to_lowercase().as_str()) {
                failures.push(format!(
                    "`replies.{name}` says \"{text}\", which skips the user's own approval"
                ));
            } else if text.contains('{')
                && text.contains('}')
                && !["{text}", "{event}"].contains(&text)
            {
                failures.push(format!(
                    "`{text}` is no placeholder: a placeholder is a whole string, {{text}} or {{event}}"
                ));
            }
        }
    }
    failures
}
