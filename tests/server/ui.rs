//! `ctx ui`.

use ctx_knowledge::journal::Journal;

use super::harness::{first_line, http, send};
use crate::support::World;

#[test]
fn the_local_dashboard_opens_once_and_shows_files_history_and_the_journal() {
    let dev = World::new().member("dev");
    let (_process, url) = first_line(&mut dev.ctx_command(&["ui"]));
    let (base, _) = url.split_once("/?key=").unwrap();
    assert!(base.starts_with("http://127.0.0.1:"));
    let http = http();
    for path in ["/", "/?key=wrong", "/repos/shop", "/repos/shop/journal", "/repos/shop/journal/1"]
    {
        assert_eq!(send(http.get(format!("{base}{path}"))).status, 401, "{path}");
    }
    assert_eq!(send(http.get(url.replace("/?", "/repos/shop?"))).status, 401);
    let welcome = send(http.get(&url));
    let (cookie, start) = (welcome.cookie(), welcome.header("location"));
    assert_eq!(send(http.get(&url)).status, 401);
    let get = |path: &str| send(http.get(format!("{base}{start}{path}")).header("cookie", &cookie));
    // The cookie and the address are of use only together.
    assert!(start.len() > 32 && welcome.header("set-cookie").contains(&format!("Path={start};")));
    assert_eq!(send(http.get(format!("{base}{start}"))).status, 401);
    for path in ["/", "/repos/shop", "/repos/shop/journal"] {
        let refusal = send(http.get(format!("{base}{path}")).header("cookie", &cookie));
        assert!(refusal.status == 401 && !refusal.body.contains(start), "{path}");
    }
    assert_eq!(get("/nothing").status, 404);
    get("").shows(&["No pages yet"]);
    get("/journal").shows(&["Nothing has been captured yet"]);

    dev.save_page("prices", "# Prices are integer cents\n");
    dev.save_page("broken", "---\ntags: [a\n---\n");
    get("").shows(&["Prices are integer cents", "broken.md"]);
    get("/history/wiki/concepts/prices.md").shows(&["not been shared yet"]);
    dev.json(&["push", "-m", "Note prices"]);
    get("/timeline").shows(&["Note prices"]);
    get("/search?q=integer").shows(&["/page/wiki/concepts/prices.md"]);

    let journal = Journal::open(&dev.project()).unwrap();
    let conversation = "INSERT INTO sessions (agent, session_id, started_at, updated_at) VALUES ('claude', 's', 0, 0);
        INSERT INTO turns (session, at, user, assistant) VALUES (1, 0, 'Why <b>cents</b>?', 'Floats *round*.')";
    journal.sql().execute_batch(conversation).unwrap();
    get("/journal").shows(&["Why &lt;b&gt;cents", "1 turn"]);
    get("/search?q=floats").shows(&["In your conversations", "/journal/s"]);
    get("/journal/s").shows(&["<em>round</em>"]);
    get("/journal/1").shows(&["<em>round</em>"]);
}
