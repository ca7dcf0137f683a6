//! Small pieces that several screens show.

use ctx_base::text;
use ctx_base::time::Time;
use ctx_knowledge::git::SKIP_CI;
use ctx_knowledge::page::PageType;
use ctx_knowledge::sync::State;
use jiff::Timestamp;
use maud::{Markup, html};
use url::form_urlencoded;

use crate::web::{Incoming, reply};

const PER_SCREEN: usize = 50;

pub fn form_key(key: &str) -> Markup {
    html! { input type="hidden" name="form_key" value=(key); }
}

/// Confirms what a form did. Its redirect names one of these messages as `done`.
pub fn done(request: &Incoming, messages: &[(&str, &str)]) -> Markup {
    let done = request.query("done");
    let message = messages.iter().find(|(name, _)| Some(*name) == done.as_deref());
    html! { @if let Some((_, message)) = message { p.notice.good role="status" { (message) } } }
}

/// A person's initial, always in the same one of our colours.
pub fn avatar(name: &str) -> Markup {
    let hash = name.bytes().fold(0, |hash, byte| (hash * 31 + usize::from(byte)) % 1009);
    let tone = PageType::ALL[hash % PageType::ALL.len()];
    html! {
        span.avatar.(tone) aria-hidden="true" { (name.chars().next().unwrap_or('?').to_uppercase()) }
    }
}

/// What a sync state is called on the screens.
pub fn state_name(state: State) -> &'static str {
    match state {
        State::New => "new",
        State::Modified => "edited",
        State::Conflict => "in conflict",
        State::DeletedLocal => "deleted",
        State::Incoming | State::IncomingNew => "behind",
        State::Unchanged | State::Invalid | State::Unverified => "",
    }
}

/// The start of a long list, and a last item that leads to all of it. `name` tells the lists of one
/// screen apart.
pub fn first_few<'a, T>(
    all: &'a [T],
    most: usize,
    request: &Incoming,
    name: &str,
) -> (&'a [T], Markup) {
    if all.len() <= most || request.query("all").as_deref() == Some(name) {
        return (all, html! {});
    }
    let given: Vec<_> =
        form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes()).collect();
    let kept = given
        .iter()
        .map(|(key, value)| (&**key, &**value))
        .filter(|(key, _)| !["all", "done"].contains(key));
    let url =
        reply::with_query(request.uri.path(), &kept.chain([("all", name)]).collect::<Vec<_>>());
    (&all[..most], html! { li.hint { a href=(url) { "Show " (all.len() - most) " more" } } })
}

/// A message in which backticks mark commands.
pub fn with_code(message: &str) -> Markup {
    html! { @for (number, part) in message.split('`').enumerate() { @if number % 2 == 1 { code { (part) } } @else { (part) } } }
}

/// An error's message as a sentence.
pub fn sentence(message: &str) -> String {
    let mut letters = message.chars();
    letters
        .next()
        .map(|first| first.to_ascii_uppercase())
        .into_iter()
        .chain(letters)
        .chain(['.'])
        .collect()
}

/// Without the mark that is meant for build services.
pub fn commit_message(message: &str) -> String {
    text::one_line(&message.replace(SKIP_CI, ""), 200)
}

pub fn day(time: Time) -> Markup {
    let day = Timestamp::from_second(time.seconds()).unwrap_or_default().strftime("%-d %b %Y UTC");
    html! { time datetime=(time) title=(time) { (day) } }
}

pub fn ago(time: Time) -> Markup {
    let minutes =
        usize::try_from((Time::now().seconds() - time.seconds()) / 60).unwrap_or(usize::MAX);
    let words = match (minutes, minutes / 60, minutes / 60 / 24) {
        (0, ..) => "just now".to_owned(),
        (_, 0, _) => text::count(minutes, "minute") + " ago",
        (_, hours, 0) => text::count(hours, "hour") + " ago",
        (.., days @ ..14) => text::count(days, "day") + " ago",
        _ => return day(time),
    };
    html! { time datetime=(time) title=(time) { (words) } }
}

/// The part of a long list that a request asks for, and the links to the parts around it.
pub fn paged<'a, T>(all: &'a [T], request: &Incoming, keep: &[(&str, &str)]) -> (&'a [T], Markup) {
    let last = all.len().div_ceil(PER_SCREEN).max(1);
    let number =
        request.query("p").and_then(|number| number.parse().ok()).unwrap_or(1_usize).clamp(1, last);
    let link = |number: usize| {
        reply::with_query(request.uri.path(), &[keep, &[("p", &number.to_string())]].concat())
    };
    let links = html! {
        @if last > 1 {
            nav.pager aria-label="More" {
                span { @if number > 1 { a.button rel="prev" href=(link(number - 1)) { "Previous" } } }
                span.hint { (number) " of " (last) }
                span { @if number < last { a.button rel="next" href=(link(number + 1)) { "Next" } } }
            }
        }
    };
    (all.chunks(PER_SCREEN).nth(number - 1).unwrap_or_default(), links)
}
