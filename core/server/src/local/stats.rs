//! The statistics of `ctx stats`, which only `ctx ui` has the records for.

use ctx_app::stats::stats;
use ctx_base::Result;
use maud::html;

use super::Local;
use crate::dashboard::{Screen, Tab, parts};
use crate::web::Incoming;

const MAX_ROWS: usize = 10;

pub fn show(local: &Local, request: &Incoming) -> Result<Screen> {
    let stats = stats(&local.project, local.tool_list_bytes)?;
    let body = html! {
        div.narrow {
            h1 { "Statistics" }
            p.lead { "What ctx did on this machine, and what it cost." }
            @for section in stats.sections() {
                @let (rows, more) = parts::first_few(&section.rows, MAX_ROWS, request, section.heading);
                h2 { (section.heading) }
                p.advice { (parts::with_code(&section.summary)) }
                ul.rows {
                    @for (page, remark) in rows {
                        li {
                            @if let Some(page) = page {
                                div { a href={ "/repos/" (local.repo) "/page/" (page) } { (page.slug()) } }
                            }
                            span.hint { (remark) }
                        }
                    }
                    (more)
                }
            }
        }
    };
    Ok(Screen::new("Statistics", body).under(Tab::STATISTICS))
}
