//! Remotes that fail, forget, or hold what they should not.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use serde_json::json;

use super::harness::*;
use crate::support::{Person, Run, World, column, tools};

/// Makes `origin` a server on loopback that gives every request this HTTP status.
pub fn answer_with(person: &Person, status: u16) {
    let headers = "WWW-Authenticate: Basic\r\nContent-Length: 0\r\nConnection: close";
    reply_with(person, format!("HTTP/1.1 {status} No\r\n{headers}\r\n\r\n"));
}

fn reply_with(person: &Person, answer: String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    person.git(&[
        "remote",
        "set-url",
        "origin",
        &format!("http://{}/shop.git", listener.local_addr().unwrap()),
    ]);
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let _ = stream.write_all(answer.as_bytes());
        }
    });
}

#[test]
fn each_failure_has_its_code_and_nothing_asks_for_a_password() {
    let (_world, ann, _) = pair();
    ann.edit("prices", "None", "Some");
    ann.write_script("~/ask", "touch \"$HOME/asked\"");
    let ann = ann.with("GIT_ASKPASS", ann.path("~/ask"));
    for (http_status, code, exit) in [
        (400, "server_error", 7),
        (401, "not_authenticated", 4),
        (402, "quota_exceeded", 11),
        (403, "forbidden", 4),
        (404, "repo_not_found", 8),
        (429, "rate_limited", 7),
        (503, "server_error", 7),
    ] {
        answer_with(&ann, http_status);
        let error = ann.ctx(&["push", "--json"]).error(code, exit);
        // For these two, git prints words of its own.
        if !matches!(http_status, 401 | 404) {
            assert_eq!(error["http_status"], http_status);
        }
        assert_eq!(ann.json(&["status"])["remote"]["error"]["code"], code);
    }
    reply_with(&ann, String::new());
    ann.ctx(&["pull", "--json"]).error("network", 7);
    assert!(!ann.path("~/asked").exists());
    assert_eq!(ann.state("prices"), "modified");
}

#[test]
fn a_remote_that_hangs_is_given_up_and_its_password_never_shown() {
    let (_world, ann, _) = pair();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://ann:hunter2@{}/shop.git", silent.local_addr().unwrap());
    ann.git(&["remote", "set-url", "origin", &url]);
    let ann = ann.with("CONTEXO_GIT_TIMEOUT", "200ms");
    let (pull, status) = (ann.ctx(&["pull", "--json"]), ann.json(&["status"]));
    assert_eq!(pull.error("network", 7)["retryable"], true);
    assert_eq!(status["remote"]["error"]["code"], "network");
    let refused = ann.ctx(&["remote", "set", &url, "--branch", "kb"]).fails();
    assert!(
        !format!("{pull:?}{status}{refused}{}", ann.read(".contexo/config.json"))
            .contains("hunter2")
    );
}

#[test]
fn a_refused_branch_is_reported_in_the_host_s_words() {
    let (world, ann, _) = pair();
    host(&world).write_script("hooks/pre-receive", "echo 'Branch is protected' >&2; exit 1");
    ann.edit("prices", "None", "Some");
    let refusal = ann.ctx(&["push", "--json"]).error("forbidden", 4);
    assert!(refusal["message"].as_str().unwrap().contains("Branch is protected"));
    assert_eq!(ann.state("prices"), "modified");
}

#[test]
fn a_rewound_remote_takes_no_newer_page_with_it() {
    let (world, ann, bob) = pair();
    let carol = world.member("carol");
    carol.json(&["pull"]);
    ann.share_edit("prices", "Cents", "Newer");
    ann.share("later", "# Later\n");
    bob.json(&["pull"]);
    host(&world).git(&["update-ref", "refs/heads/contexo-pages", "contexo-pages~2"]);

    let pull = bob.json(&["pull"]);
    assert_eq!(
        (&pull["written"], column(&pull["warnings"], "code")),
        (&json!([]), vec!["remote_rewound"])
    );
    assert_eq!([bob.state("prices"), bob.state("later")], ["modified", "new"]);
    bob.git(&["update-ref", "-d", "refs/remotes/origin/contexo-pages"]);
    bob.git(&["gc", "-q", "--prune=now"]);
    assert!(bob.ctx(&["show", PRICES, "--at", "base"]).ok().contains("Newer"));

    carol.share_edit("prices", "None", "Carol's");
    assert_eq!(column(&bob.json(&["pull", "--merge"])["skipped"], "reason"), ["conflict"]);
    assert!(bob.page("prices").contains("Newer"));
    assert_eq!(entry(&bob.json(&["status", "--offline"]), "prices")["state"], "conflict");
}

#[test]
fn a_deleted_branch_is_filled_again_and_a_new_remote_gets_the_history() {
    let (world, ann, bob) = pair();
    host(&world).git(&["update-ref", "-d", "refs/heads/contexo-pages"]);
    assert_eq!(bob.json(&["pull"]).get("head"), None);
    assert_eq!(column(&bob.json(&["log"])["warnings"], "code"), ["remote_stale"]);
    assert_eq!(entry(&bob.json(&["status"]), "prices")["notes"], json!(["missing_on_server"]));
    assert_eq!(bob.json(&["push"])["pushed"], json!([]));
    bob.json(&["push", "-m", "Restore", PRICES]);
    assert_eq!(ann.state("prices"), "unchanged");
    ann.share_edit("prices", "None", "Some");

    bob.json(&["status"]);
    bob.git(&["init", "-q", "--bare", "../elsewhere.git"]);
    bob.json(&["remote", "set", "../elsewhere.git"]);
    assert_eq!(column(&bob.json(&["push"])["pushed"], "path"), [PRICES]);
    assert_eq!(bob.json(&["log"])["commits"], ann.json(&["log"])["commits"]);
    assert_eq!(bob.state("prices"), "incoming");
}

#[test]
fn only_regular_files_at_page_paths_are_written() {
    let (world, _, bob) = pair();
    let plain = git_user(&world);
    let git_in = |arguments: &[&str], input: &[u8]| {
        Run::with_input(plain.command("git").args(arguments), input).ok().trim().to_owned()
    };
    let blob = |bytes: &[u8]| git_in(&["hash-object", "-w", "--stdin"], bytes);
    let tree = |entries: &[(&str, &str, &str)]| {
        let line = |(mode, id, name): &(&str, &str, &str)| {
            format!("{mode} {} {id}\t{name}\n", if *mode == "040000" { "tree" } else { "blob" })
        };
        git_in(&["mktree"], entries.iter().map(line).collect::<String>().as_bytes())
    };
    let page = blob(b"# Page\n");
    let nested = tree(&[("100644", &page, "escaped.md")]);
    let concepts = tree(&[
        ("100644", &blob(TEXT.as_bytes()), "prices.md"),
        ("100755", &page, "fine.md"),
        ("100644", &blob(b"---\nnever closed"), "broken.md"),
        ("120000", &blob(b"../../config.json"), "link.md"),
        ("040000", &nested, ".."),
        ("040000", &nested, "folder.md"),
        ("100644", &page, "run.sh"),
        ("100644", &blob(b"\0\xff"), "binary.md"),
        ("100644", &blob(&vec![b'a'; 5 << 20]), "huge.md"),
        ("100644", &page, "Twin.md"),
        ("100644", &page, "twin.md"),
    ]);
    let wiki = tree(&[("040000", &concepts, "concepts"), ("120000", &blob(b".."), "entities")]);
    let root = tree(&[
        ("040000", &wiki, "wiki"),
        ("100644", &page, "config.json"),
        ("100644", &page, "index.md"),
    ]);
    let commit = plain.git(&["commit-tree", "-p", "HEAD", "-m", "\u{1b}]0;Odd", &root]);
    plain.git(&["push", "-q", "origin", &format!("{commit}:contexo-pages")]);
    let config = bob.read(".contexo/config.json");

    let pull = bob.json(&["pull"]);
    assert_eq!(
        column(&pull["skipped"], "reason"),
        ["case_collision", "invalid", "too_large", "case_collision"]
    );
    assert_eq!(pull["warnings"][1]["paths"], json!([path_of("broken")]));
    assert!(bob.ctx(&["pull"]).ok().contains("the remote's version is not UTF-8"));
    let files = bob.path(".contexo/wiki/concepts").read_dir().unwrap();
    let mut names: Vec<_> = files.map(|file| file.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["broken.md", "fine.md", "prices.md"]);
    assert_eq!(bob.read(".contexo/config.json"), config);
    assert!(
        !bob.path(".contexo/wiki/escaped.md").exists()
            && !bob.ctx(&["log"]).ok().contains('\u{1b}')
    );

    bob.save_page("folder", "# Folder\n");
    bob.write(".contexo/wiki/entities/ledger.md", "# Ledger\n");
    bob.edit("prices", "None", "Some");
    let push = bob.json(&["push"]);
    assert_eq!(column(&push["pushed"], "path"), [PRICES]);
    assert_eq!(column(&push["skipped"], "reason"), ["invalid", "path_taken", "path_taken"]);
    let carol = world.member("carol");
    carol.save_page("broken", "# Mended\n");
    carol.json(&["resolve", &path_of("broken"), "--ours"]);
    carol.json(&["push"]);
    bob.json(&["pull"]);
    assert_eq!(bob.page("broken"), "# Mended\n");
}

#[test]
fn pages_go_to_no_mirror() {
    let (world, ann, bob) = pair();
    let mirror = ann.at("../mirror.git");
    mirror.git(&["clone", "-q", "--bare", world.remote.to_str().unwrap(), "."]);
    let mirrored = mirror.git(&["branch", "-v"]);
    ann.git(&["remote", "set-url", "--add", "origin", "../mirror.git"]);
    ann.share_edit("prices", "None", "Some");
    for url in ["../mirror.git", &format!("file://{}", world.remote.display())] {
        ann.git(&["remote", "set-url", "--add", "--push", "origin", url]);
    }
    ann.share("other", "# Other\n");
    assert_eq!([bob.state("prices"), bob.state("other")], ["incoming", "incoming_new"]);
    assert_eq!(mirror.git(&["branch", "-v"]), mirrored);
}

#[test]
#[cfg(unix)]
fn pages_go_through_an_ssh_alias_of_their_remote() {
    let (world, ann, bob) = pair();
    // Runs here what ssh would run on the host.
    ann.git(&["config", "core.sshCommand", r#"sh -c 'eval "$2"' ssh"#]);
    ann.git(&["config", "ssh.variant", "simple"]);
    let aliased = format!("work:{}", world.remote.display());
    ann.git(&["remote", "set-url", "--push", "origin", &aliased]);
    ann.share_edit("prices", "None", "Some");
    assert_eq!(bob.state("prices"), "incoming");
}

#[test]
fn pages_go_to_a_fork_only_once_it_is_chosen() {
    let world = World::new();
    let fork = world.newcomer("fork");
    fork.git(&["init", "-q", "--bare"]);
    let [team_url, fork_url] = [&world.remote, &fork.dir].map(|dir| dir.to_str().unwrap());
    let advice_for = |person: &Person| {
        person.save_page(&person.name, "# Mine\n");
        person.ctx(&["push", "--json", "--dry-run"]).error("repo_not_configured", 5);
        let advice =
            person.ctx(&["push", "--json"]).error("repo_not_configured", 5)["advice"].take();
        assert_eq!(fork.git(&["branch"]), "");
        advice
    };

    let ann = world.member("ann");
    ann.git(&["remote", "set-url", "--push", "origin", fork_url]);
    ann.follow(&advice_for(&ann)[0]);
    assert_eq!(ann.json(&["push"])["server_url"], team_url);

    ann.git(&["config", &format!("url.{fork_url}.pushInsteadOf"), team_url]);
    let advice = advice_for(&ann);
    assert!(ann.follow(&advice[0]).contains(".git/config"));
    ann.follow(&advice[1]);
    ann.json(&["push"]);
    assert_eq!(fork.git(&["show", &format!("contexo-pages:{}", path_of("ann"))]), "# Mine");
}

#[test]
fn each_refusal_by_a_host_gets_its_own_advice() {
    let (world, ann, _) = pair();
    ann.edit("prices", "None", "Some");
    for (said, advice) in [
        ("error: GH007: Your push would publish a private email address.", "git config user.email"),
        (
            "GH013: Repository rule violations found. Commits must have verified signatures.",
            "git config commit.gpgSign",
        ),
        (
            "GH013: Repository rule violations found. Push cannot contain secrets",
            "ctx push --dry-run",
        ),
        ("GitLab: Commit message does not follow the pattern", "ctx push -m"),
        ("GitLab: Commit message contains the forbidden pattern", "ctx push -m"),
        ("GitLab: You cannot push commits for ann@example.com.", "git config user.email"),
        ("VS403654: The push was rejected because it contains secrets.", "ctx push --dry-run"),
        ("GitLab: You are not allowed to push code to protected branches", "ctx remote set"),
    ] {
        host(&world).write_script("hooks/pre-receive", &format!("echo '{said}' >&2; exit 1"));
        let error = ann.ctx(&["push", "--json"]).error("forbidden", 4);
        assert!(error["advice"][0].as_str().unwrap().starts_with(advice), "{error}");
    }
    let read_only = "ERROR: The key you are authenticating with has been marked as read only.";
    ann.write_script("~/refuse", &format!("echo '{read_only}' >&2; exit 1"));
    ann.git(&["config", "remote.origin.receivepack", ann.path("~/refuse").to_str().unwrap()]);
    let error = ann.ctx(&["push", "--json"]).error("forbidden", 4);
    assert!(
        error["message"].as_str().unwrap().contains("Ask for access")
            && error["advice"] == json!([])
    );
}

#[test]
fn the_branch_of_a_project_on_vercel_turns_deployments_off() {
    let (world, ann, bob) = pair();
    let files = || host(&world).git(&["ls-tree", "--name-only", "contexo-pages"]);
    assert_eq!(files(), "wiki");
    ann.write("vercel.json", "{}");
    ann.share_edit("prices", "None", "Some");
    let switch = host(&world).git(&["show", "contexo-pages:vercel.json"]);
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&switch).unwrap()["git"]["deploymentEnabled"],
        false
    );
    assert_eq!(column(&bob.json(&["pull"])["written"], "path"), [PRICES]);
    bob.share("other", "# Other\n");
    assert_eq!(files(), "vercel.json\nwiki");
}

#[test]
fn a_cancelled_push_does_not_publish() {
    let (world, ann, _) = pair();
    ann.edit("prices", "None", "Cancelled");
    let hook = "touch started; while [ ! -e go ]; do sleep 0.05; done";
    host(&world).write_script("hooks/pre-receive", hook);
    let mut mcp = ann.mcp();
    mcp.send(&json!({"jsonrpc": "2.0", "id": "push", "method": "tools/call", "params": {"name": "ctx_push"}}));
    tools::wait_until("the push is under way", || world.remote.join("started").exists());
    mcp.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "push"}}));
    // It waits for the lock, which the push holds until its git has ended.
    ann.json(&["pull"]);
    host(&world).write("go", "");
    assert_eq!(ann.state("prices"), "modified");
    assert!(!remote_history(&world).contains("Cancelled"));
}
