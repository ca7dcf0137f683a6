//! Owning, inviting, joining and leaving, through the commands.

use serde_json::json;

use super::harness::{Account, Server, invite, text};
use crate::support::tools::wait_until;

#[test]
fn two_people_share_by_invite_and_a_third_is_kept_out() {
    let server = Server::start();
    let owner = server.owner();
    let writer = server.member(&owner, "writer", "writer");
    writer.json(&["pull"]);
    assert_eq!(writer.page("prices"), owner.page("prices"));
    writer.save_page("retries", "# Retries back off\n");
    writer.json(&["push"]);
    owner.json(&["pull"]);
    assert_eq!(owner.page("retries"), "# Retries back off\n");

    let status = owner.json(&["status"]);
    assert_eq!(
        (&status["auth"]["state"], &status["project"]["repo_id"]),
        (&json!("authenticated"), &json!("shop"))
    );
    assert_eq!(status["project"]["dashboard_url"], server.url);
    let members = writer.json(&["members"]);
    let roles: Vec<_> =
        members["members"].as_array().unwrap().iter().map(|member| text(&member["role"])).collect();
    assert_eq!(roles, ["owner", "writer"]);

    let third = server.account("third");
    third.save_page("mine", "# Mine\n");
    for command in
        [&["pull"][..], &["push"], &["members"], &["invite", "mint"], &["invite", "list"]]
    {
        third.ctx(&[command, &["--json"]].concat()).error("forbidden", 4);
    }
    assert!(!third.path(".contexo/wiki/concepts/prices.md").exists());

    third.json(&["remote", "set-repo", "other"]);
    third.ctx(&["members", "--json"]).error("repo_not_found", 8);
    third.json(&["push"]);
    assert_eq!(third.json(&["members"])["members"][0]["role"], "owner");
}

#[test]
fn roles_change_and_end_at_once() {
    let server = Server::start();
    let owner = server.owner();
    let (member, key) = (server.account("member"), invite(&owner, "reader"));
    assert_eq!(member.json(&["join", &key])["role"], "reader");
    member.json(&["pull"]);
    member.save_page("note", "# Note\n");
    member.ctx(&["push", "--json"]).error("forbidden", 4);
    owner.json(&["members", "role", "MEMBER@example.com", "writer"]);
    member.json(&["push"]);

    owner.ctx(&["members", "remove", "owner@example.com", "--json"]).error("conflict", 6);
    owner.ctx(&["members", "remove", "nobody@example.com", "--json"]).error("not_found", 8);
    owner.json(&["members", "remove", "member@example.com"]);
    member.ctx(&["pull", "--json"]).error("forbidden", 4);
    member.ctx(&["join", &key, "--json"]).error("forbidden", 4);
    member.json(&["join", &invite(&owner, "owner")]);

    let left_behind = invite(&member, "owner");
    owner.json(&["members", "role", "member@example.com", "reader"]);
    server.account("friend").ctx(&["join", &left_behind, "--json"]).error("forbidden", 4);
}

#[test]
fn invites_expire_and_can_be_revoked() {
    let server = Server::start();
    let (owner, guest) = (server.owner(), server.account("guest"));
    let brief = owner.json(&["invite", "mint", "--expires", "1s"]);
    let revoked = owner.json(&["invite", "mint", "--label", "design"]);
    assert!(text(&revoked["key"]).starts_with("ctxi_"));
    assert!(owner.ctx(&["invite", "list"]).ok().contains("design"));
    owner.json(&["invite", "revoke", &revoked["id"].to_string()]);
    wait_until("the invite expires", || {
        owner.json(&["invite", "list"])["invites"][0]["expired"] == true
    });
    for minted in [brief, revoked] {
        guest.ctx(&["join", &text(&minted["key"]), "--json"]).error("forbidden", 4);
    }
    owner.json(&["invite", "mint", "--expires", "90d"]);
    owner.ctx(&["invite", "mint", "--expires", "91d", "--json"]).error("usage", 3);
}

#[test]
fn remote_set_takes_the_address_of_a_server() {
    let server = Server::start();
    let person = server.world.member("dev");
    person.json(&["remote", "set", &server.url]);
    person.json(&["remote", "set-repo", "Billing"]);
    assert_eq!(person.json(&["remote", "get"])["url"], server.git_url("billing"));
    person.ctx(&["pull", "--json"]).error("not_authenticated", 4);
    person.ctx_with_input(&["login", "--no-browser"], server.mint_token("dev") + "\r\n").ok();
    person.json(&["pull"]);
    for path in ["git/a.git", "git/a", "git/a.git/", "repos/a", "repos/a/page/wiki/concepts/b.md"] {
        let remote = person.json(&["remote", "set", &format!("{}/{path}", server.url)]);
        assert_eq!(remote["url"], server.git_url("a"), "{path}");
    }
}

#[test]
fn a_mistyped_or_taken_id_is_pointed_out() {
    let server = Server::start();
    let (owner, guest) = (server.owner(), server.account("guest"));
    let login = |account: &Account, repo: &str| {
        let mut command =
            account.ctx_command(&["login", "--token", &account.token, "--repo", repo]);
        String::from_utf8(command.output().unwrap().stderr).unwrap()
    };
    assert_eq!(login(&owner, "shop"), "");
    assert!(login(&guest, "shop").contains("ctx join KEY"));
    assert!(login(&guest, "shpo").contains("nobody has pushed to shpo"));
    assert_eq!(guest.json(&["pull"])["warnings"][0]["code"], "repo_not_found");
    assert_eq!(owner.json(&["pull"])["warnings"], json!([]));
    assert!(guest.ctx(&["members"]).fails().contains("ctx remote set-repo"));
}

#[test]
fn a_team_moves_to_its_git_host_with_its_history() {
    let server = Server::start();
    let owner = server.owner();
    let writer = server.member(&owner, "writer", "writer");
    writer.json(&["pull"]);
    writer.save_page("prices", "# Prices are integer cents\n\n## Why\n\nFloats round badly.\n");
    writer.json(&["push", "-m", "Say why"]);
    owner.json(&["pull"]);
    let (history, host) = (server.stored(&["log", "--format=%H"]), server.world.remote.clone());
    drop(server);

    let host = host.to_str().unwrap();
    owner.json(&["remote", "set", host]);
    owner.json(&["push"]);
    assert_eq!(owner.git(&["--git-dir", host, "log", "--format=%H", "contexo-pages"]), history);
    writer.json(&["remote", "set", host]);
    assert_eq!(writer.json(&["status"])["counts"]["unchanged"], 1);
    assert!(writer.ctx(&["history", "prices"]).ok().contains("Say why"));
}

#[test]
fn a_named_dashboard_outlasts_a_change_of_repository() {
    const DASHBOARD: &str = "https://dashboard.invalid";
    let server = Server::start();
    let ana = server.account("ana");
    ana.json(&["login", "--token", &ana.token, "--repo", "shop", "--dashboard", DASHBOARD]);
    assert_eq!(ana.json(&["remote", "set-repo", "other"])["dashboard_url"], DASHBOARD);
}
