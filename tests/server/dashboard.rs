//! What the dashboard shows, and what keeps it safe, without a browser.

use serde_json::json;

use super::harness::{Server, send};

#[test]
fn pages_are_listed_filtered_linked_and_found() {
    let server = Server::start();
    let owner = server.owner();
    server.get(&owner, "/repos/shop/map").shows(&["No page links to another yet"]);
    owner.write(
        ".contexo/wiki/entities/ledger.md",
        "---\ntags: [Billing, a&b]\n---\n# The ledger\n\nIt holds [[prices]].\n",
    );
    (0..50).for_each(|number| owner.save_page(&format!("note-{number}"), "# A note\n"));
    owner.json(&["push"]);
    let get = |path: &str| server.get(&owner, &format!("/repos/shop{path}"));

    server.get(&owner, "/").shows(&["shop", "52 pages"]);
    assert_eq!(get("").shows(&["tag=a%26b", "1 of 2"]).matches("/page/").count(), 50);
    assert_eq!(get("?p=2").shows(&[]).matches("/page/").count(), 2);
    for filter in ["?type=entity", "?tag=billing", "/search?q=ledger"] {
        assert_eq!(get(filter).shows(&["/ledger.md"]).matches("/page/").count(), 1, "{filter}");
    }
    get("/search?q=%22(*+NEAR").shows(&["No page has these words"]);
    get("/page/wiki/entities/ledger.md")
        .shows(&[r#"<a href="/repos/shop/page/wiki/concepts/prices.md">prices</a>"#]);
    get("/page/prices").shows(&["Linked from", "The ledger"]);
    assert_eq!(get("/map?around=prices").shows(&["<line"]).matches("<circle").count(), 2);
    for missing in [
        "/page/wiki/concepts/ledger.md",
        "/history/wiki/concepts/no.md",
        "/diff/wiki/concepts/prices.md?to=0000000",
    ] {
        assert_eq!(get(missing).status, 404, "{missing}");
    }
}

#[test]
fn history_has_section_diffs_and_blame() {
    let server = Server::start();
    let owner = server.owner();
    let writer = server.member(&owner, "writer", "writer");
    writer.json(&["pull"]);
    writer.save_page(
        "prices",
        writer.page("prices").replace("round.", "drift.") + "\n## Limits\n\nYen.\n",
    );
    writer.json(&["push", "-m", "Add limits"]);
    let history = server.get(&owner, "/repos/shop/history/wiki/concepts/prices.md");
    let (_, blame) = history.shows(&["Add limits"]).split_once("Who brought").unwrap();
    let (why, limits) = blame.split_once("Limits").unwrap();
    assert!(
        why.contains("owner") && !why.contains("writer") && limits.contains("writer"),
        "{blame}"
    );
    let diff = server.get(&owner, "/repos/shop/diff/wiki/concepts/prices.md");
    diff.shows(&["<del>- Floats round.</del>", "<ins>+ Floats drift.</ins>", "<ins>+ Yen.</ins>"]);
}

#[test]
fn what_people_write_stays_text_on_every_screen() {
    let server = Server::start();
    let owner = server.owner();
    let script = "\"><script>alert(1)</script>";
    let keys = ["title", "author", "kind", "reasoning_summary", "verify"]
        .map(|key| format!("{key}: '{script}'\n"))
        .concat();
    owner.save_page(
        "evil",
        format!("---\n{keys}tags: ['{script}']\n---\n## {script}\n\n{script} [[prices]]\n"),
    );
    owner.json(&["push", "-m", script]);
    owner.json(&["invite", "mint", "--label", script]);
    let query = "/search?q=%22%3E%3Cscript%3Ealert";
    for path in [
        "",
        query,
        "/timeline",
        "/map",
        "/members",
        "/page/evil",
        "/history/wiki/concepts/evil.md",
        "/diff/wiki/concepts/evil.md",
    ] {
        let answer = server.get(&owner, &format!("/repos/shop{path}"));
        assert!(!answer.shows(&["&lt;script&gt;"]).contains("<script"), "{path}");
        assert!(answer.header("content-security-policy").starts_with("default-src 'none'"));
    }
}

#[test]
fn forms_work_only_from_this_site() {
    let server = Server::start();
    let token = server.mint_token("dev");
    let cookie = server.session(&token);
    let tokens = send(server.request("GET", "/tokens").header("cookie", &cookie));
    let key =
        tokens.body.split(r#"name="form_key" value=""#).nth(1).unwrap().split('"').next().unwrap();
    let post = |path: &str, key: &str, header: (&str, &str)| {
        let request =
            server.request("POST", path).header("cookie", &cookie).header(header.0, header.1);
        send(request.form(&json!({"form_key": key, "token": token}))).status
    };
    assert_eq!(post("/tokens", key, ("origin", &server.url)), 200);
    assert_eq!(post("/tokens", "", ("origin", &server.url)), 403);
    for path in ["/tokens", "/login"] {
        assert_eq!(post(path, key, ("origin", "null")), 403);
        assert_eq!(post(path, key, ("sec-fetch-site", "same-site")), 403);
    }
    assert_eq!(post("/api/v1/join", key, ("origin", &server.url)), 401);
    assert_eq!(post("/logout", key, ("origin", &server.url)), 303);
    assert_eq!(send(server.request("GET", "/").header("cookie", &cookie)).status, 303);
    assert_eq!(send(server.request("POST", "/login").body("x".repeat(65 << 10))).status, 413);
}

#[test]
fn signing_in_leads_only_to_this_site_and_is_secure_behind_tls() {
    let server = Server::start_with(&["--public-url", "https://localhost"]);
    let token = server.mint_token("dev");
    for (next, location) in [
        ("/tokens?a=b", "/tokens?a=b"),
        ("//localhost", "/"),
        ("/\\localhost", "/"),
        ("/\t/localhost", "/"),
        ("https://localhost", "/"),
    ] {
        let answer =
            send(server.request("POST", "/login").form(&json!({"token": token, "next": next})));
        assert_eq!(answer.header("location"), location);
        assert!(
            answer.cookie().starts_with("__Host-")
                && answer.header("set-cookie").ends_with("HttpOnly; SameSite=Lax; Secure")
        );
    }
}

#[test]
fn a_page_is_shown_as_superseded_only_when_agents_lose_it_too() {
    let server = Server::start();
    let owner = server.owner();
    for (slug, old) in [("cents", "prices"), ("left", "right"), ("right", "left")] {
        owner.save_page(slug, format!("---\nsupersedes: [{old}]\n---\n# On {slug}\n"));
    }
    owner.json(&["push"]);
    server.get(&owner, "/repos/shop/page/prices").shows(&["no longer holds", "On cents"]);
    assert!(!server.get(&owner, "/repos/shop/page/left").shows(&[]).contains("no longer holds"));
}
