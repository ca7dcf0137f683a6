//! Starting, logging, stopping, and backups.

use std::fs;

use serde_json::Value;

use super::harness::{Server, http, send, serve};
use crate::support::{Run, World};

#[test]
fn variables_are_enough_and_a_port_alone_means_loopback() {
    let world = World::new();
    let operator = world.newcomer("operator").with("PORT", "0");
    assert!(operator.ctx(&["serve"]).fails().contains("--data"));
    let operator = operator.with("CONTEXO_DATA_ROOT", "a folder");
    let (_process, url) = serve(&operator, &[]);
    assert!(url.starts_with("http://127.0.0.1:"), "{url}");
    send(http().get(format!("{url}/healthz"))).shows(&[r#"{"status":"ok"}"#]);
    operator.ctx(&["serve", "--json"]).error("busy", 12);
}

#[test]
#[cfg(unix)]
fn sigterm_lets_a_request_finish_and_the_log_is_json() {
    use std::io::{Read, Write};

    let mut server = Server::start();
    server.owner();
    let mut slow = std::net::TcpStream::connect(&server.url["http://".len()..]).unwrap();
    slow.write_all(b"POST /api/v1/logins HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n").unwrap();
    slow.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    ctx_base::system::shell(&format!("kill {}", server.process.0.id())).status().unwrap();
    crate::support::tools::wait_until("it stops", || server.log().contains("stopping"));
    slow.write_all(b"{}").unwrap();
    assert!(std::io::read_to_string(slow).unwrap().starts_with("HTTP/1.1 200"));
    assert!(server.process.0.wait().unwrap().success());

    let lines: Vec<Value> =
        server.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let push = lines.iter().find(|line| line["path"] == "/git/shop.git/git-receive-pack").unwrap();
    assert!(
        push["status"] == 200
            && push["user"] == "owner@example.com"
            && push["address"] == "127.0.0.1"
    );
    assert_eq!(lines.last().unwrap()["message"], "stopped");
}

#[test]
fn a_backup_of_a_running_server_restores_pages_history_and_people() {
    let mut server = Server::start();
    let owner = server.owner();
    let reader = server.member(&owner, "reader", "reader");
    let head = server.stored(&["rev-parse", "HEAD"]);
    assert_eq!(server.operator.json(&["serve", "backup", "backup"])["repos"], 1);
    assert!(server.operator.ctx(&["serve", "restore", "backup"]).fails().contains("not empty"));
    owner.save_page("later", "# Written after the backup\n");
    owner.json(&["push"]);

    server.process.0.kill().and_then(|()| server.process.0.wait()).unwrap();
    fs::remove_dir_all(&server.data).unwrap();
    assert!(
        server.operator.ctx(&["serve", "restore", "elsewhere"]).fails().contains("accounts.db")
    );
    server.operator.json(&["serve", "restore", "backup"]);
    assert!(!server.operator.path("backup/accounts.lock").exists());
    server.restart();
    assert_eq!(reader.json(&["pull"])["head"], head);
    assert_eq!(reader.page("prices"), owner.page("prices"));
    // A page that the remote lost may have been taken off it on purpose.
    assert_eq!(owner.json(&["push"])["pushed"], serde_json::json!([]));
    owner.json(&["push", "wiki/concepts/later.md"]);
    reader.json(&["pull"]);
    assert_eq!(reader.page("later"), owner.page("later"));
}

#[test]
fn pages_without_their_accounts_cannot_be_claimed() {
    let server = Server::start();
    server.owner();
    fs::rename(server.data.join("repos/shop.git"), server.data.join("repos/found.git")).unwrap();
    let finder = server.account("finder");
    finder.json(&["remote", "set-repo", "found"]);
    assert_eq!(finder.json(&["pull"])["written"], serde_json::json!([]));
    finder.save_page("mine", "# Mine\n");
    finder.ctx(&["push", "--json"]).error("forbidden", 4);
}

#[test]
fn a_repository_of_other_branches_is_neither_claimed_nor_removed() {
    let server = Server::start();
    let finder = server.account("finder");
    let head = finder.commit("Code");
    finder.git(&[
        "clone",
        "-q",
        "--bare",
        ".",
        server.data.join("repos/shop.git").to_str().unwrap(),
    ]);
    server.git(&finder, &["push", &server.git_url("shop"), "main"]).fails();
    finder.save_page("mine", "# Mine\n");
    finder.ctx(&["push", "--json"]).error("forbidden", 4);
    assert_eq!(server.stored(&["rev-parse", "main"]), head);
}

#[test]
fn settings_may_be_empty_or_split_between_flags_and_variables() {
    let operator = World::new().newcomer("operator").with("CONTEXO_DATA_ROOT", "data");
    let operator = operator.with("PORT", "0").with("CONTEXO_PUBLIC_URL", "");
    serve(&operator.with("CONTEXO_OIDC_ISSUER", "").with("CONTEXO_OIDC_DOMAINS", ""), &[]);

    // The provider is not asked before someone signs in.
    let operator = operator.with("CONTEXO_OIDC_ISSUER", "https://id.invalid");
    serve(&operator, &["--oidc-client-id", "ctx", "--oidc-domain", "*"]);
    let refusal = operator.ctx(&["serve", "--oidc-client-id", "ctx"]).fails();
    assert!(refusal.contains("--oidc-domain '*'"), "{refusal}");
    operator.ctx(&["serve", "token", "--email", "dev@example.com"]).ok();
    operator.ctx(&["serve", "--json"]).error("usage", 3);
    let no_domain = operator.with("CONTEXO_OIDC_DOMAINS", "");
    no_domain.ctx(&["serve", "--json", "--oidc-client-id", "ctx"]).error("usage", 3);
}

#[test]
fn a_backup_stays_out_of_scratch_and_needs_no_empty_folders() {
    let operator = World::new().newcomer("operator").with("CONTEXO_DATA_ROOT", "data");
    operator.ctx(&["serve", "token", "--email", "dev@example.com"]).ok();
    operator.ctx(&["serve", "backup", "data/scratch/monday", "--json"]).error("usage", 3);
    operator.json(&["serve", "backup", "backup"]);
    fs::remove_dir(operator.path("backup/repos")).unwrap();
    operator.json(&["serve", "restore", "--data", "restored", "backup"]);
}

#[test]
#[ignore = "needs root, to give files away"]
fn root_backs_up_what_another_account_owns() {
    let server = Server::start();
    server.owner();
    Run::of(server.operator.command("chown").args(["-R", "1234"]).arg(&server.data)).ok();
    assert_eq!(server.operator.json(&["serve", "backup", "backup"])["repos"], 1);
}

#[test]
fn accounts_of_a_newer_format_are_refused_untouched() {
    let operator = World::new().newcomer("operator");
    let file = operator.path("accounts.db");
    rusqlite::Connection::open(&file).unwrap().execute_batch("PRAGMA user_version = 2").unwrap();
    let before = fs::read(&file).unwrap();
    let said =
        operator.ctx(&["serve", "token", "--data", ".", "--email", "dev@example.com"]).fails();
    assert!(said.contains("format 2 is newer"), "{said}");
    assert_eq!(fs::read(&file).unwrap(), before);
}

#[test]
fn a_folder_with_other_files_in_the_servers_places_is_left_alone() {
    let world = World::new();
    let operator = world.newcomer("operator");
    for (data, file) in [("one", "one/scratch/notes.txt"), ("two", "two/hooks/pre-receive")] {
        operator.write(file, "mine");
        for command in [&["token", "--email", "dev@example.com"][..], &["--listen", "127.0.0.1:0"]]
        {
            let arguments = [&["serve", "--json", "--data", data], command].concat();
            operator.ctx(&arguments).error("usage", 3);
        }
        assert_eq!(operator.read(file), "mine");
    }
}
