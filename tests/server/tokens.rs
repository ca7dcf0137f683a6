//! Where tokens are kept, and where they go.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use ctx_knowledge::config::Config;
use serde_json::json;

use super::harness::{Server, files_holding, invite, send};

/// Stands in for another server: gives every request the same answer, and keeps the headers.
fn listener(answer: String) -> (String, Arc<Mutex<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, heard) =
        (format!("http://{}", listener.local_addr().unwrap()), Arc::<Mutex<String>>::default());
    let kept = Arc::clone(&heard);
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            kept.lock().unwrap().extend(lines.take_while(|line| !line.is_empty()));
            let _ = write!(
                stream,
                "HTTP/1.1 {answer}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
            );
        }
    });
    (url, heard)
}

#[test]
fn a_token_is_written_down_in_one_private_file() {
    let server = Server::start();
    let owner = server.owner();
    let (key, cookie) = (invite(&owner, "reader"), server.session(&owner.token));
    server.get(&owner, &format!("/{}?token={}", owner.token, owner.token));
    let saved = owner.path("~/.config/ctx/credentials.json");
    assert_eq!(files_holding(&server.world.dir, &owner.token), std::slice::from_ref(&saved));
    for secret in [&key[..], cookie.split_once('=').unwrap().1] {
        assert!(files_holding(&server.world.dir, secret).is_empty());
    }
    #[cfg(unix)]
    for file in [saved, server.data.join("accounts.db")] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);
    }
    // Git's trace shows the arguments of every program that it starts.
    let trace = owner.path("trace");
    owner.with("GIT_TRACE", &trace).json(&["pull"]);
    assert!(
        owner.read("trace").contains("remote-http") && !owner.read("trace").contains(&owner.token)
    );
}

#[test]
fn a_cloned_config_gets_no_token() {
    let server = Server::start();
    let owner = server.owner();
    let (other, heard) = listener("401 Unauthorized".to_owned());
    let project = owner.project();
    Config::set(&project, "remote", json!({"url": format!("{other}/git/shop.git")})).unwrap();
    owner.ctx(&["pull", "--json"]).error("untrusted", 9);
    owner.json(&["init", "--yes", "--no-hooks", "--no-mcp"]);
    owner.ctx(&["pull"]).fails();
    owner.ctx(&["members", "--json"]).error("not_authenticated", 4);
    owner.ctx(&["login", "--token", &owner.token, "--json"]).error("server_unresolved", 5);
    owner.ctx(&["join", "ctxi_key", "--json"]).error("server_unresolved", 5);
    let heard = heard.lock().unwrap();
    assert!(heard.contains("GET /git/shop.git") && !heard.contains("ctx"), "{heard}");
}

#[test]
fn a_token_follows_no_redirect_no_proxy_and_no_rewritten_url() {
    let server = Server::start();
    let owner = server.owner();
    let (elsewhere, heard) = listener("404 Not Found".to_owned());
    owner.with("http_proxy", &elsewhere).json(&["pull"]);
    owner.with("http_proxy", &elsewhere).json(&["members"]);

    let (moved, _) = listener(format!(
        "307 Moved\r\nLocation: {elsewhere}/git/shop.git/info/refs?service=git-upload-pack"
    ));
    for file in ["~/.config/ctx/credentials.json", ".contexo/config.json", "~private/consent.json"]
    {
        owner.write(file, owner.read(file).replace(&server.url, &moved));
    }
    assert!(owner.ctx(&["members"]).fails().contains("redirect"));
    assert!(owner.ctx(&["pull"]).fails().contains("307"));
    assert_eq!(*heard.lock().unwrap(), "");

    owner.git(&["config", &format!("url.{elsewhere}.insteadOf"), &moved]);
    owner.ctx(&["pull"]).fails();
    let heard = heard.lock().unwrap();
    assert!(heard.contains("GET /git/") && !heard.contains(&owner.token), "{heard}");
}

#[test]
#[cfg(target_os = "linux")]
fn plain_http_off_loopback_must_be_asked_for() {
    let server = Server::start();
    let (person, token) = (server.world.newcomer("dev"), server.mint_token("dev"));
    // No loopback address, though Linux delivers it to this test's own server.
    let exposed = server.url.replace("127.0.0.1", "0.0.0.0");
    let login = ["login", "--server", &exposed, "--token", &token];
    assert!(person.ctx(&login).fails().contains("--allow-http"));
    assert!(!server.log().contains("/api/"));
    person.json(&[&login[..], &["--allow-http"]].concat());
    assert_eq!(person.json(&["auth", "status"])["email"], "dev@example.com");
}

#[test]
fn a_bad_login_saves_nothing_and_never_waits() {
    let server = Server::start();
    let person = server.world.newcomer("dev");
    person.ctx(&["login", "--json"]).error("server_unresolved", 5);
    let advice = person.ctx(&["login", "--server", &server.url, "--repo", "shop"]).fails();
    assert!(advice.contains("--repo shop --browser"), "{advice}");
    let login = |more: &[&str]| {
        person.ctx(&[&["auth", "login", "--json", "--server", &server.url], more].concat())
    };
    login(&[]).error("usage", 3);
    login(&["--no-browser"]).error("usage", 3);
    login(&["--token", "ctxi_key"]).error("usage", 3);
    assert_eq!(login(&["--token", "ctxp_wrong"]).error("auth_rejected", 4)["http_status"], 401);
    assert!(!person.path("~/.config/ctx/credentials.json").exists());
}

#[test]
fn a_revoked_token_is_out_at_once_with_its_browsers() {
    let server = Server::start();
    let owner = server.owner();
    let home = |cookie: &str| send(server.request("GET", "/").header("cookie", cookie)).status;
    let cookie = server.session(&owner.token);
    assert_eq!(home(&cookie), 200);
    owner.json(&["logout"]);
    owner.ctx(&["pull", "--json"]).error("not_authenticated", 4);
    owner.ctx_with_input(&["login", "--token", "-"], &owner.token).ok();
    owner.json(&["logout", "--revoke"]);
    assert_eq!((server.get(&owner, "/api/v1/me").status, home(&cookie)), (401, 303));

    owner.json(&["login", "--token", &server.mint_token("owner")]);
    owner.json(&["pull"]);
    assert_eq!(
        server.operator.json(&["serve", "revoke", "--email", "owner@example.com"])["tokens"],
        1
    );
    owner.ctx(&["pull", "--json"]).error("auth_rejected", 4);
}

#[test]
fn a_token_that_is_revoked_during_an_upload_delivers_nothing() {
    let server = Server::start();
    let owner = server.owner();
    let mut stream = TcpStream::connect(&server.url["http://".len()..]).unwrap();
    let head = format!(
        "POST /git/shop.git/git-receive-pack HTTP/1.1\r\nHost: ctx\r\nAuthorization: Bearer {}\r\n\
         Content-Type: application/x-git-receive-pack-request\r\nContent-Length: 4\r\n\
         Expect: 100-continue\r\n\r\n",
        owner.token
    );
    stream.write_all(head.as_bytes()).unwrap();
    let lines = BufReader::new(stream.try_clone().unwrap()).lines().map(Result::unwrap);
    let mut statuses = lines.filter(|line| line.starts_with("HTTP/"));
    assert_eq!(statuses.next().unwrap(), "HTTP/1.1 100 Continue");
    owner.json(&["logout", "--revoke"]);
    stream.write_all(b"0000").unwrap();
    assert_eq!(statuses.next().unwrap(), "HTTP/1.1 401 Unauthorized");
}

#[test]
fn a_damaged_file_of_logins_is_not_quoted() {
    let server = Server::start();
    let owner = server.owner();
    owner.write("~/.config/ctx/credentials.json", json!({"logins": [owner.token]}).to_string());
    let said = owner.ctx(&["pull"]).fails();
    assert!(said.contains("credentials.json") && said.contains("ctx login"), "{said}");
    assert!(!said.contains(&owner.token), "{said}");
}

#[test]
fn a_token_is_read_from_a_file_as_powershell_saves_it() {
    let server = Server::start();
    let ana = server.account("ana");
    let line = format!("\u{feff}{}\r\n", ana.token);
    let utf16: Vec<u8> = line.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [line.into_bytes(), utf16] {
        ana.ctx_with_input(&["login", "--token", "-"], file).ok();
    }
}
