//! Editing pages, deciding on proposals and seeing what needs attention, without a browser.

use serde_json::{Value, json};

use super::harness::{Account, Answer, Server, first_line, http, send};
use crate::support::tools::Background;
use crate::support::{Person, World};

const PRICES: &str = "wiki/concepts/prices.md";

fn field(screen: &Answer, name: &str) -> String {
    let rest = screen.shows(&[]).split(&format!(r#"name="{name}" value=""#)).nth(1).unwrap();
    rest.split('"').next().unwrap().to_owned()
}

/// A signed-in browser.
struct Browser {
    base: String,
    cookie: String,
}

impl Browser {
    fn of_team(server: &Server, account: &Account) -> Self {
        Self { base: format!("{}/repos/shop", server.url), cookie: server.session(&account.token) }
    }

    fn of_project(person: &Person) -> (Background, Self) {
        let (process, url) = first_line(&mut person.ctx_command(&["ui"]));
        let welcome = send(http().get(&url));
        let base = url.split_once("/?key=").unwrap().0.to_owned() + welcome.header("location");
        (process, Self { base, cookie: welcome.cookie() })
    }

    fn get(&self, path: &str) -> Answer {
        send(http().get(format!("{}{path}", self.base)).header("cookie", &self.cookie))
    }

    /// Sends the form of a screen that was opened before.
    fn submit(&self, path: &str, screen: &Answer, mut fields: Value) -> Answer {
        for hidden in ["form_key", "seen", "form_id"] {
            if fields.get(hidden).is_none() && screen.body.contains(&format!("\"{hidden}\"")) {
                fields[hidden] = field(screen, hidden).into();
            }
        }
        send(
            http()
                .post(format!("{}{path}", self.base))
                .header("cookie", &self.cookie)
                .form(&fields),
        )
    }
}

#[test]
fn a_writer_edits_under_their_own_name_and_never_over_a_newer_edit() {
    let server = Server::start();
    let owner = server.owner();
    let browser = Browser::of_team(&server, &server.member(&owner, "writer", "writer"));
    let edit = format!("/edit/{PRICES}");
    let (form, text) = (browser.get(&edit), owner.page("prices"));
    let typed = |word: &str| json!({"text": text.replace("round", word).replace('\n', "\r\n")});

    // A push of another page in between is no obstacle.
    owner.save_page("hours", "# Hours\n");
    owner.json(&["push"]);
    assert_eq!(browser.submit(&edit, &form, typed("drift")).status, 303);
    assert_eq!(server.stored(&["log", "-1", "--format=%an %ae"]), "writer writer@example.com");
    owner.json(&["pull"]);
    assert_eq!(owner.page("prices"), text.replace("round", "drift"));
    browser.get("").shows(&["by writer", "Hours"]);

    let late = browser.submit(&edit, &form, typed("wobble"));
    assert!(
        late.status == 409 && late.body.contains("wobble") && late.body.contains("- Floats drift")
    );
    let form = browser.get(&edit);
    for (text, status) in
        [("---\ntags: [a\n---\n", 400), ("# A\n\nDB_PASSWORD=hunter22\n", 422), (" ", 400)]
    {
        assert_eq!(browser.submit(&edit, &form, json!({"text": text})).status, status, "{text}");
    }
    assert!(server.stored(&["show", &format!("HEAD:{PRICES}")]).contains("drift"));

    let reader = Browser::of_team(&server, &server.member(&owner, "reader", "reader"));
    assert!(!reader.get("/page/prices").shows(&[]).contains("/edit/"));
}

#[test]
fn a_writer_accepts_and_rejects_proposals() {
    let server = Server::start();
    let owner = server.owner();
    for slug in ["accept", "reject"] {
        owner.save_page(slug, format!("---\nstatus: proposed\n---\n# To {slug}\n"));
    }
    owner.json(&["push"]);
    let browser = Browser::of_team(&server, &owner);
    browser.get("/attention").shows(&["To accept", "To reject"]);
    for decision in ["accept", "reject"] {
        let path = format!("/review/wiki/concepts/{decision}.md");
        let form = browser.get(&path);
        assert_eq!(
            browser.submit(&path, &form, json!({"decision": decision, "seen": "0"})).status,
            409
        );
        for _double_click in 0..2 {
            assert_eq!(browser.submit(&path, &form, json!({"decision": decision})).status, 303);
        }
    }
    browser.get("/attention").shows(&["Nothing needs your attention"]);
    owner.json(&["pull"]);
    assert!(owner.page("accept").contains("status: active"));
    assert!(owner.page("reject").contains("status: rejected"));
}

#[test]
fn a_form_that_is_sent_twice_makes_one_invite() {
    let server = Server::start();
    let owner = server.owner();
    let browser = Browser::of_team(&server, &owner);
    let form = browser.get("/members");
    for _ in 0..2 {
        browser.submit("/invites", &form, json!({"role": "reader", "days": 1})).shows(&[]);
    }
    assert_eq!(owner.json(&["invite", "list"])["invites"].as_array().unwrap().len(), 1);
    let refusal = send(server.request("POST", "/login").form(&json!({"token": "ctxi_0"})));
    assert!(refusal.body.contains("This is an invite"), "{refusal:?}");
}

#[test]
fn an_edit_in_the_local_dashboard_keeps_the_files_line_endings() {
    let dev = World::new().member("dev");
    dev.save_page("prices", "\u{feff}---\r\ntags: [a]  # why\r\n---\r\n# Prcies\r\n");
    let (_process, browser) = Browser::of_project(&dev);
    let edit = format!("/edit/{PRICES}");
    let form = browser.get(&edit);
    let text = "---\r\ntags: [a]  # why\r\n---\r\n# Prices\r\n";
    assert_eq!(browser.submit(&edit, &form, json!({"text": text, "form_key": ""})).status, 403);
    assert_eq!(browser.submit(&edit, &form, json!({"text": text})).status, 303);
    assert_eq!(dev.page("prices"), format!("\u{feff}{text}"));
    assert_eq!(browser.submit(&edit, &form, json!({"text": "# Other"})).status, 409);
}

#[test]
fn the_local_dashboard_marks_and_filters_what_status_knows() {
    let world = World::new();
    let (dev, mate) = (world.member("dev"), world.member("mate"));
    for slug in ["edited", "clash", "deleted"] {
        dev.save_page(slug, format!("# On {slug}\n"));
    }
    dev.json(&["push"]);
    mate.json(&["pull"]);
    mate.save_page("clash", "# Theirs\n");
    mate.json(&["push"]);
    dev.save_page("clash", "# Mine\n");
    dev.json(&["status"]);
    dev.save_page("edited", "# On edited, again\n");
    std::fs::remove_file(dev.path(".contexo/wiki/concepts/deleted.md")).unwrap();
    dev.save_page("gone", "---\npaths: [old/**]\nkind: decision\n---\n# Old code\n");
    dev.save_page("doubt", "---\nstatus: challenged\nchallenge: We use yen now\n---\n# Doubt\n");
    let tags: Vec<_> = (0..35).map(|number| format!("t{number}")).collect();
    dev.save_page("tagged", format!("---\ntags: [{}]\n---\n# Tagged\n", tags.join(", ")));

    let (_process, browser) = Browser::of_project(&dev);
    for (filter, slug) in [
        ("status=edited", "edited"),
        ("status=in+conflict", "clash"),
        ("status=stale", "gone"),
        ("status=challenged", "doubt"),
        ("status=new&kind=decision", "gone"),
    ] {
        let list = browser.get(&format!("?{filter}"));
        assert_eq!(list.shows(&[&format!("/{slug}.md")]).matches("/page/").count(), 1, "{filter}");
    }
    browser.get("").shows(&["You deleted 1 page", "Show 5 more"]);
    assert!(!browser.get("?all=tag").shows(&[]).contains("Show 5 more"));
    assert!(
        !browser.get("/page/clash").shows(&["this is your text", "by you"]).contains("by mate")
    );
    browser.get("/stats").shows(&["1 stale page", "1 conflict", "/tagged.md"]);
    browser.get("/page/doubt").shows(&["We use yen now"]);
    browser.get("/attention").shows(&["Conflicts", "Challenged", "Possibly stale", "deleted.md"]);
}

#[test]
fn each_of_many_stale_pages_has_its_own_reason() {
    let dev = World::new().member("dev");
    for number in 10..21 {
        dev.save_page(
            &format!("gone-{number}"),
            format!("---\npaths: [old{number}/**]\n---\n# Old\n"),
        );
    }
    let (_process, browser) = Browser::of_project(&dev);
    for number in 10..21 {
        browser
            .get(&format!("/page/gone-{number}"))
            .shows(&[&format!("match no file (old{number}/**)")]);
    }
}

#[test]
fn a_personal_page_can_be_edited_and_a_followed_one_cannot() {
    let (other, world) = (World::new(), World::new());
    let (keeper, ana) = (other.member("keeper"), world.member("ana"));
    keeper.save_page("prices", "# Prices\n");
    keeper.json(&["push"]);
    ana.json(&["follow", other.remote.to_str().unwrap()]);
    ana.json(&["write", "terse", "--personal", "--body", "# Terse"]);
    let (_process, browser) = Browser::of_project(&ana);
    browser.get("").shows(&["followed from shop", "personal"]);
    let shown = browser.get(&format!("/page/followed/shop/{PRICES}"));
    assert!(!shown.shows(&["followed from shop"]).contains("/edit/"));
    assert!(browser.get(&format!("/edit/followed/shop/{PRICES}")).body.contains("read-only"));

    let edit = "/edit/personal/wiki/concepts/terse.md";
    assert_eq!(browser.submit(edit, &browser.get(edit), json!({"text": "# Brief\n"})).status, 303);
    assert_eq!(ana.json(&["read", "terse"])["text"], "# Brief\n");
}
