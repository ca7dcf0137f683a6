//! Sync through a real OpenSSH server on loopback. Both sides read only files of the test's own.

use std::fs::File;
use std::net::TcpStream;

use super::harness::*;
use super::prompts::answering;
use crate::support::tools::{self, Background};
use crate::support::{Person, Run, World};

/// Gives the server a private list of users, and makes it one of them. As root it would need an
/// account and a folder of the machine's.
const AS_GIT: &str =
    r#"mount --bind passwd /etc/passwd && exec unshare --map-user=1000 --map-group=1000 "$@""#;

struct Sshd {
    url: String,
    port: u16,
    account: Person,
    world: World,
    _server: Background,
}

impl Sshd {
    fn start() -> Self {
        let packages = tools::debian("sshd", &["openssh-server", "libwrap0", "libnsl2"]);
        let (world, port) = (World::new(), tools::free_port());
        let account = world.newcomer("sshd");
        let (folder, home) = (account.dir.display(), account.home.display());
        make_key(&account, "");
        account.write("passwd", format!("git:*:1000:1000::{home}:/bin/sh\n"));
        account.write("authorized_keys", "");
        account.write(
            "sshd_config",
            format!(
                "ListenAddress 127.0.0.1:{port}\nHostKey {folder}/key\nPidFile none\nStrictModes no\n\
                 AuthorizedKeysFile {folder}/authorized_keys\nPasswordAuthentication no\n\
                 KbdInteractiveAuthentication no\n"
            ),
        );
        let libraries = format!("usr/lib/{}-linux-gnu", std::env::consts::ARCH);
        let mut command = account.command("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", AS_GIT, "sh"]);
        command.arg(packages.join("usr/sbin/sshd")).args(["-D", "-e", "-f"]);
        command.arg(account.path("sshd_config")).env("LD_LIBRARY_PATH", packages.join(libraries));
        let mut server =
            Background::start(command.stderr(File::create(account.path("log")).unwrap()));
        tools::wait_until("sshd listens", || {
            assert!(server.0.try_wait().unwrap().is_none(), "{}", account.read("log"));
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        let url = format!("ssh://git@127.0.0.1:{port}{}", world.remote.display());
        Self { url, port, account, world, _server: server }
    }

    /// Someone whose key the server takes, and who knows the server's.
    fn member(&self, name: &str, passphrase: &str) -> Person {
        let person = self.world.member(name);
        make_key(&person, passphrase);
        let keys = self.account.read("authorized_keys") + &person.read("key.pub");
        self.account.write("authorized_keys", keys);
        self.expect_host_key(&person, &self.account.read("key.pub"));
        let folder = person.dir.display();
        person.write(
            "ssh_config",
            format!(
                "IdentityFile {folder}/key\nIdentitiesOnly yes\nIdentityAgent none\n\
                 UserKnownHostsFile {folder}/known_hosts\nGlobalKnownHostsFile none\n"
            ),
        );
        person.git(&[
            "config",
            "--global",
            "core.sshCommand",
            &format!("ssh -F {folder}/ssh_config"),
        ]);
        person.git(&["remote", "set-url", "origin", &self.url]);
        person
    }

    fn expect_host_key(&self, person: &Person, key: &str) {
        person.write("known_hosts", format!("[127.0.0.1]:{} {key}", self.port));
    }
}

fn make_key(person: &Person, passphrase: &str) {
    let mut keygen = person.command("ssh-keygen");
    Run::of(keygen.args(["-q", "-t", "ed25519", "-C", "test", "-f", "key", "-N", passphrase])).ok();
}

/// A wait for an answer would end in `network`, when git's time is up. With `--json` nobody is
/// there to answer, even where ssh could open a terminal.
#[track_caller]
fn assert_refused(person: &Person, code: &str, words: &str) {
    person.save_page("mine", "# Mine\n");
    for command in ["push", "pull"] {
        let error = person.ctx(&[command, "--json"]).error(code, 4);
        assert!(error.to_string().contains(words), "{error}");
    }
    let shown = person.at_terminal(&["pull", "--json"], "");
    assert!(shown.starts_with('{') && shown.contains(code), "{shown}");
    assert_eq!(person.json(&["status"])["remote"]["error"]["code"], code);
}

#[test]
#[ignore = "needs ssh, user namespaces and Debian's packages"]
fn pages_are_pushed_and_pulled() {
    let sshd = Sshd::start();
    let (ann, bob) = (sshd.member("ann", ""), sshd.member("bob", ""));
    ann.share("prices", TEXT);
    bob.json(&["remote", "set", &sshd.url]);
    bob.json(&["pull"]);
    bob.share_edit("prices", "Cents", "Bob's");
    ann.json(&["pull"]);
    assert_eq!(ann.page("prices"), TEXT.replace("Cents", "Bob's"));
    assert!(sshd.account.read("log").contains("Accepted publickey for git"));

    ann.git(&["remote", "set-url", "origin", &format!("{}-gone", sshd.url)]);
    ann.ctx(&["pull", "--json"]).error("repo_not_found", 8);
}

#[test]
#[ignore = "needs ssh, user namespaces and Debian's packages"]
fn trouble_with_a_key_is_named_and_never_waited_for() {
    let sshd = Sshd::start();
    let locked = sshd.member("locked", "only-for-this-test");
    assert_refused(&locked, "auth_rejected", "ssh-add");
    let (typed, ctrl_c) = (("passphrase", "only-for-this-test\n"), ("passphrase", "\u{3}"));
    answering(&locked, "push", &[typed, ctrl_c]);
    assert_eq!(host(&sshd.world).git(&["branch"]), "");
    assert!(answering(&locked, "push", &[typed, typed]).contains("Pushed 1 page"));

    let ann = sshd.member("ann", "");
    ann.write("known_hosts", "");
    assert_refused(&ann, "not_authenticated", "host key");
    assert_eq!(ann.read("known_hosts"), "");
    sshd.expect_host_key(&ann, &ann.read("key.pub"));
    assert_refused(&ann, "not_authenticated", "has changed");

    let bob = sshd.member("bob", "");
    sshd.account.write("authorized_keys", "");
    assert_refused(&bob, "auth_rejected", "Permission denied");
}
