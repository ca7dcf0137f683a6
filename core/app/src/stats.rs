//! What ctx did on this machine, and what it cost. It reports only what it has recorded.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ctx_base::{Result, text};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::journal::{Journal, PageUsage};
use ctx_knowledge::page::{Action, PagePath, PageType};
use ctx_knowledge::sync::State;
use ctx_rules::gate::stops;
use schemars::JsonSchema;
use serde::Serialize;

use crate::attention::attention;

const BYTES_PER_TOKEN: usize = 4;

#[derive(Serialize, JsonSchema)]
pub struct Stats {
    /// The pages that were given or read, the most given first.
    pub used: Vec<UsedPage>,
    /// The pages in force that were never given, read or applied as a rule.
    pub unused: Vec<PagePath>,
    /// The most frequent first.
    pub stops: Vec<Stops>,
    pub stale: Vec<String>,
    pub proposals: usize,
    pub unshared: usize,
    pub conflicts: usize,
    pub tokens: Tokens,
}

#[derive(Serialize, JsonSchema)]
pub struct UsedPage {
    pub path: PagePath,
    #[serde(flatten)]
    pub usage: PageUsage,
}

/// How often one page's rules stopped a command or an edit.
#[derive(Default, Serialize, JsonSchema)]
pub struct Stops {
    /// Left out for the rules that ctx has built in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<PagePath>,
    pub blocked: usize,
    pub asked: usize,
}

/// What ctx adds to a conversation, estimated at four bytes for a token.
#[derive(Serialize, JsonSchema)]
pub struct Tokens {
    /// How many recent conversations `median` and `most` come from.
    pub conversations: usize,
    /// Of the text that hooks add.
    pub median: usize,
    pub most: usize,
    /// The MCP server's instructions and tool list.
    pub tool_list: usize,
}

/// `tool_list_bytes` is the size of what the MCP server tells every agent.
pub fn stats(project: &Project, tool_list_bytes: usize) -> Result<Stats> {
    let journal = Journal::open_existing(project)?;
    let usage = journal.as_ref().map(Journal::page_usage).transpose()?.unwrap_or_default();
    let bytes = journal.as_ref().map(Journal::injected_bytes).transpose()?.unwrap_or_default();
    let mut stops = BTreeMap::<_, Stops>::new();
    for stop in stops::all(project) {
        let counts =
            stops.entry(stop.page.clone()).or_insert(Stops { page: stop.page, ..Stops::default() });
        *if stop.action == Action::Block { &mut counts.blocked } else { &mut counts.asked } += 1;
    }
    let (mut used, mut unused) = (Vec::new(), Vec::new());
    for (path, page) in Catalog::load(project)?.pages_with_status() {
        match usage.get(path.as_str()) {
            Some(&usage) => used.push(UsedPage { path: path.clone(), usage }),
            // A source page is a record, which agents are not given.
            None if !page.meta.status.holds() || path.page_type() == PageType::Source => {}
            None => unused.extend((!stops.contains_key(&Some(path.clone()))).then(|| path.clone())),
        }
    }
    used.sort_by_key(|page| Reverse((page.usage.given, page.usage.read)));
    let mut stops: Vec<_> = stops.into_values().collect();
    stops.sort_by_key(|stops| Reverse(stops.blocked + stops.asked));
    let waiting = attention(project)?;
    let tokens =
        |bytes: Option<&u32>| bytes.map_or(0, |&bytes| (bytes as usize).div_ceil(BYTES_PER_TOKEN));
    Ok(Stats {
        used,
        unused,
        stops,
        proposals: waiting.proposals.len(),
        unshared: waiting.states.values().filter(|state| state.is_ahead()).count(),
        conflicts: waiting.states.values().filter(|state| **state == State::Conflict).count(),
        stale: waiting.stale.into_keys().collect(),
        tokens: Tokens {
            conversations: bytes.len(),
            median: tokens(bytes.get(bytes.len() / 2)),
            most: tokens(bytes.last()),
            tool_list: tool_list_bytes / BYTES_PER_TOKEN,
        },
    })
}

/// One part of the report, in the words that the terminal and the dashboard share.
pub struct Section<'a> {
    pub heading: &'static str,
    pub summary: String,
    /// Pages, each with a remark.
    pub rows: Vec<(Option<&'a PagePath>, String)>,
}

impl Stats {
    pub fn sections(&self) -> [Section<'_>; 5] {
        let times = |count: u32| text::count(count as usize, "time");
        let sum =
            |part: fn(&PageUsage) -> u32| self.used.iter().map(|page| part(&page.usage)).sum();
        let (blocked, asked) = self
            .stops
            .iter()
            .fold((0, 0), |(blocked, asked), stops| (blocked + stops.blocked, asked + stops.asked));
        let Tokens { conversations, median, most, tool_list } = self.tokens;
        let used = self.used.iter().map(|UsedPage { path, usage }| {
            (
                Some(path),
                format!(
                    "given {}, opened after that {}, opened in total {}",
                    usage.given, usage.read_after_given, usage.read
                ),
            )
        });
        let stops = self.stops.iter().map(|Stops { page, blocked, asked }| {
            let built_in = if page.is_none() { "built-in rules: " } else { "" };
            (page.as_ref(), format!("{built_in}blocked {blocked}, asked {asked}"))
        });
        let section = |heading, summary, rows| Section { heading, summary, rows };
        [
            section(
                "Pages given to agents",
                format!(
                    "Agents were given a page {}, and then opened it {}.",
                    times(sum(|usage| usage.given)),
                    times(sum(|usage| usage.read_after_given))
                ),
                used.collect(),
            ),
            section(
                "Commands and edits stopped",
                format!(
                    "Rules blocked {}, and asked you about {}.",
                    text::count(blocked, "call"),
                    text::count(asked, "call")
                ),
                stops.collect(),
            ),
            section(
                "Pages that never came up",
                format!(
                    "{} never came up on this machine. Add `paths` or `when` phrases to help agents find a page.",
                    text::count(self.unused.len(), "page")
                ),
                self.unused.iter().map(|path| (Some(path), String::new())).collect(),
            ),
            section(
                "Waiting for you",
                format!(
                    "{}, {}, {} and {}.",
                    text::count(self.stale.len(), "stale page"),
                    text::count(self.proposals, "proposal"),
                    text::count(self.unshared, "unshared page"),
                    text::count(self.conflicts, "conflict")
                ),
                Vec::new(),
            ),
            section(
                "Cost",
                format!(
                    "Hooks added about {median} tokens to a typical conversation, and at most {most} (conversations counted: {conversations}). The MCP tool list adds about {tool_list} tokens."
                ),
                Vec::new(),
            ),
        ]
    }
}
