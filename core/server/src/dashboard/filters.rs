//! The filters beside the list of pages.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ctx_app::pages::Entry;
use ctx_knowledge::page::PageType;
use maud::{Markup, html};

use super::{Site, parts};
use crate::web::Incoming;

const MAX_CHOICES: usize = 30;
/// Each filter's name in the address, and its heading.
const FILTERS: [(&str, &str); 4] =
    [("type", "Type"), ("status", "Status"), ("kind", "Kind"), ("tag", "Tags")];

/// The chosen value of each filter. An empty one lets every page through.
pub struct Filters([String; FILTERS.len()]);

impl Filters {
    pub fn of(request: &Incoming) -> Self {
        Self(FILTERS.map(|(name, _)| request.query(name).unwrap_or_default().to_lowercase()))
    }

    pub fn query(&self) -> Vec<(&str, &str)> {
        FILTERS.iter().zip(&self.0).map(|((name, _), value)| (*name, value.as_str())).collect()
    }

    pub fn title(&self) -> String {
        let [page_type, rest @ ..] = &self.0;
        let chosen: Vec<_> =
            rest.iter().filter(|value| !value.is_empty()).map(String::as_str).collect();
        let noun = page_type.parse().map_or("Pages", plural);
        if chosen.is_empty() { noun.to_owned() } else { format!("{noun}: {}", chosen.join(", ")) }
    }

    /// The pages that pass, and for each filter the choices that the other filters leave.
    pub fn apply<'a>(&self, site: &'a Site, request: &Incoming) -> (Vec<&'a Entry>, Markup) {
        let (mut passing, mut counts) =
            (Vec::new(), FILTERS.map(|_| BTreeMap::<String, usize>::new()));
        for entry in &site.snapshot.entries {
            let values = values_of(site, entry);
            let fails = |filter: &usize| {
                !self.0[*filter].is_empty() && !values[*filter].contains(&self.0[*filter])
            };
            let failing: Vec<_> = (0..FILTERS.len()).filter(fails).collect();
            passing.extend(failing.is_empty().then_some(entry));
            for (filter, values) in values.into_iter().enumerate() {
                if failing.iter().all(|failed| *failed == filter) {
                    values
                        .into_iter()
                        .for_each(|value| *counts[filter].entry(value).or_default() += 1);
                }
            }
        }
        let lists = counts
            .into_iter()
            .enumerate()
            .map(|(filter, counts)| self.choices(site, request, filter, counts));
        (passing, html! { @for list in lists { (list) } })
    }

    fn choices(
        &self,
        site: &Site,
        request: &Incoming,
        filter: usize,
        mut counts: BTreeMap<String, usize>,
    ) -> Markup {
        let ((name, heading), chosen) = (FILTERS[filter], &self.0[filter]);
        if !chosen.is_empty() {
            counts.entry(chosen.clone()).or_default();
        }
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_key(|(value, count)| (value != chosen, Reverse(*count)));
        let (shown, more) = parts::first_few(&counts, MAX_CHOICES, request, name);
        // The chosen value leads back to the list without it.
        let url = |value: &str| {
            let mut query = self.query();
            query[filter].1 = if value == chosen { "" } else { value };
            site.url("", &query)
        };
        html! {
            @if !shown.is_empty() {
                h2 { (heading) }
                ul aria-label=(heading) {
                    @for (value, count) in shown {
                        @let page_type = value.parse::<PageType>().ok().filter(|_| name == "type");
                        li {
                            a href=(url(value)) aria-current=[(value == chosen).then_some("true")] {
                                @if let Some(page_type) = page_type { span.dot.(page_type) {} (plural(page_type)) } @else { (value) }
                                span.number { (count) }
                            }
                        }
                    }
                    (more)
                }
            }
        }
    }
}

/// A page's values, in the order of [`FILTERS`].
fn values_of(site: &Site, entry: &Entry) -> [Vec<String>; FILTERS.len()] {
    let meta = &entry.page.meta;
    [
        vec![entry.page.path.page_type().name().to_owned()],
        site.marks(entry).chain([entry.status.name()]).map(str::to_owned).collect(),
        meta.kind.iter().map(|kind| kind.to_lowercase()).collect(),
        meta.tags.iter().map(|tag| tag.to_lowercase()).collect(),
    ]
}

pub fn plural(page_type: PageType) -> &'static str {
    match page_type {
        PageType::Concept => "Concepts",
        PageType::Entity => "Entities",
        PageType::Analysis => "Analyses",
        PageType::Source => "Sources",
    }
}
