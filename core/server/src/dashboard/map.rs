//! A picture of how pages link to one another.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use ctx_app::pages::Entry;
use ctx_base::{Result, text};
use ctx_knowledge::page::PageType;
use maud::{Markup, html};

use super::filters::plural;
use super::map_layout::{self, Point};
use super::{Screen, Site, Tab};
use crate::web::Incoming;

const MAX_NODES: usize = 60;
const MAX_LABEL_CHARS: usize = 36;
const WIDTH: f32 = 1120.0;
const MARGIN: Point = [150.0, 50.0];
/// The room that a letter of a label takes.
const LETTER: Point = [7.2, 18.0];

pub fn show(site: &Site, request: &Incoming) -> Result<Screen> {
    let entries = &site.snapshot.entries;
    let centre = request.query("around").and_then(|name| site.snapshot.number_of(&name));
    let mut numbers: Vec<_> = match centre {
        Some(centre) => {
            let near = |number: usize| {
                entries[number].links.iter().chain(&entries[number].backlinks).copied()
            };
            near(centre)
                .flat_map(|next| near(next).chain([next]))
                .chain([centre])
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect()
        }
        None => (0..entries.len()).filter(|number| degree(&entries[*number]) > 0).collect(),
    };
    numbers.sort_by_key(|&number| {
        (Some(number) != centre, Reverse(degree(&entries[number])), &entries[number].page.path)
    });
    let unlinked = entries.iter().filter(|entry| degree(entry) == 0).count();
    let total = numbers.len();
    numbers.truncate(MAX_NODES);
    let body = html! {
        h1 { "Map" }
        @if let Some(centre) = centre {
            p.lead {
                "Up to two links away from “" (entries[centre].page.title) "”. " a href=(site.url("/map", &[])) {
                    "Show all"
                }
            }
        } @else if total > MAX_NODES {
            p.lead {
                "The " (MAX_NODES) " most linked of " (total) " linked pages. Each page has a map of its own surroundings."
            }
        }
        @if entries.iter().all(|entry| entry.links.is_empty()) {
            section.empty {
                h2 { "No page links to another yet" }
                p {
                    "Write " code { "[[slug]]" } " in a page, or list slugs under " code { "related" } "."
                }
            }
        }
        @if !numbers.is_empty() {
            p.meta.legend {
                @for page_type in PageType::ALL { span { span.dot.(page_type) {} (plural(page_type)) } }
            }
            p.hint.phone-only { "Drag the map sideways to see all of it." }
            div.chart { (picture(site, &numbers)) }
            @if unlinked > 0 && centre.is_none() {
                p.hint.footnote { "The map leaves out " (text::count(unlinked, "page")) " without links." }
            }
        }
    };
    Ok(Screen::new("Map", body).under(Tab::MAP))
}

/// `numbers` are the pages to draw. Where labels collide, the earlier page keeps its own.
fn picture(site: &Site, numbers: &[usize]) -> Markup {
    let entries: Vec<_> = numbers.iter().map(|&number| &site.snapshot.entries[number]).collect();
    let mut edges = BTreeSet::new();
    for (from, entry) in entries.iter().enumerate() {
        let targets =
            entry.links.iter().filter_map(|link| numbers.iter().position(|number| number == link));
        edges.extend(targets.map(|to| (from.min(to), from.max(to))));
    }
    let edges: Vec<_> = edges.into_iter().collect();
    let size = [WIDTH, (260.0 + 26.0 * entries.len() as f32).min(820.0)];
    let place = |point: Point| {
        [0, 1].map(|axis| (MARGIN[axis] + point[axis] * (size[axis] - 2.0 * MARGIN[axis])).round())
    };
    let points: Vec<_> =
        map_layout::arrange(entries.len(), &edges).into_iter().map(place).collect();
    let dots = entries.iter().zip(&points);
    let mut taken: Vec<_> =
        dots.map(|(entry, &middle)| Area { middle, half_size: [radius(entry); 2] }).collect();
    html! {
        svg viewBox={ "0 0 " (size[0]) " " (size[1]) } role="group" aria-label="Pages and their links" {
            @for &(from, to) in &edges {
                line x1=(points[from][0]) y1=(points[from][1]) x2=(points[to][0]) y2=(points[to][1]) {}
            }
            @for (entry, &[x, y]) in entries.iter().zip(&points) {
                @let label = text::one_line(&entry.page.title, MAX_LABEL_CHARS);
                @let offset = radius(entry) + LETTER[1] / 2.0 + 1.0;
                @let room = claim_room(&mut taken, x, [y + offset, y - offset], &label);
                a.(entry.page.path.page_type()).quiet[room.is_none()]
                    href=(site.page_url(&entry.page.path)) {
                    title { (entry.page.title) }
                    circle cx=(x) cy=(y) r=(radius(entry)) {}
                    text x=(x) y=(room.unwrap_or(y + offset)) { (label) }
                }
            }
        }
    }
}

/// What a dot or a label covers.
struct Area {
    middle: Point,
    half_size: Point,
}

/// The first of the heights at which a label covers nothing else.
fn claim_room(taken: &mut Vec<Area>, x: f32, heights: [f32; 2], label: &str) -> Option<f32> {
    let half_size = [label.chars().count() as f32 * LETTER[0] / 2.0, LETTER[1] / 2.0];
    let covers = |middle: Point, other: &Area| {
        (0..2).all(|axis| {
            (middle[axis] - other.middle[axis]).abs() < half_size[axis] + other.half_size[axis]
        })
    };
    let y = heights.into_iter().find(|&y| !taken.iter().any(|other| covers([x, y], other)))?;
    taken.push(Area { middle: [x, y], half_size });
    Some(y)
}

fn radius(entry: &Entry) -> f32 {
    (5.0 + 2.5 * (degree(entry) as f32).sqrt()).min(16.0).round()
}

fn degree(entry: &Entry) -> usize {
    entry.links.len() + entry.backlinks.len()
}
