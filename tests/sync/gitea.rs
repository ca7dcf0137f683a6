//! The whole flow against a real git host, over HTTP with a credential helper.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use serde_json::{Value, json};

use super::harness::*;
use crate::support::tools::{self, Background};
use crate::support::{Person, Run, World, column};

const PASSWORD: &str = "only-for-this-test";

struct Gitea {
    address: String,
    /// Ann's, who owns the repository.
    token: String,
    _server: Background,
}

impl Gitea {
    fn start(world: &World, users: &[&str]) -> Self {
        let program = tools::conda("gitea", &["gitea=1.25.5"]).join("bin/gitea");
        let (admin, port) = (world.newcomer("gitea"), tools::free_port());
        let settings = format!(
            "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n\
             [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\n\
             DISABLE_SSH = true\nOFFLINE_MODE = true\n[database]\nDB_TYPE = sqlite3\n\
             [security]\nINSTALL_LOCK = true\n[cron.update_checker]\nENABLED = false\n"
        );
        admin.write("custom/conf/app.ini", settings);
        let gitea = |arguments: &[&str]| {
            let mut command = admin.command(&program);
            command.env("GITEA_WORK_DIR", &admin.dir).env("USER", "gitea").args(arguments);
            command
        };
        Run::of(&mut gitea(&["migrate"])).ok();
        for name in users {
            let email = format!("{name}@example.com");
            let user = ["--username", name, "--password", PASSWORD, "--email", &email];
            Run::of(gitea(&["admin", "user", "create", "--must-change-password=false"]).args(user))
                .ok();
        }
        let mint = [
            "admin",
            "user",
            "generate-access-token",
            "--raw",
            "--scopes",
            "all",
            "--username",
            users[0],
        ];
        let token = Run::of(&mut gitea(&mint)).ok().lines().last().unwrap().to_owned();
        let server = Background::start(gitea(&["web"]).stdout(Stdio::null()));
        let address = format!("127.0.0.1:{port}");
        tools::wait_until("Gitea listens", || TcpStream::connect(&address).is_ok());
        Self { address, token, _server: server }
    }

    #[track_caller]
    fn api(&self, method: &str, path: &str, body: &Value) {
        let (Self { address, token, .. }, body) = (self, body.to_string());
        let mut stream = TcpStream::connect(address).unwrap();
        let head = format!(
            "{method} /api/v1{path} HTTP/1.0\r\nHost: {address}\r\nAuthorization: token {token}"
        );
        write!(
            stream,
            "{head}\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        assert!(answer.starts_with("HTTP/1.0 20"), "{answer}");
    }

    fn store_login(&self, person: &Person, password: &str) {
        person.git(&["config", "--global", "credential.helper", "store"]);
        person.write(
            "~/.git-credentials",
            format!("http://{}:{password}@{}\n", person.name, self.address),
        );
    }

    fn join(&self, world: &World, name: &str) -> Person {
        let person = world.newcomer(name);
        self.store_login(&person, PASSWORD);
        person.git(&["clone", "-q", &format!("http://{}/ann/shop.git", self.address), "."]);
        person.ctx(&["init", "--yes", "--no-hooks", "--no-mcp"]).ok();
        person
    }
}

#[test]
#[ignore = "needs micromamba, to install Gitea"]
fn the_whole_flow_on_gitea() {
    let world = World::new();
    let gitea = Gitea::start(&world, &["ann", "bob", "reader"]);
    gitea.api("POST", "/user/repos", &json!({"name": "shop", "private": true, "auto_init": true}));
    gitea.api("PUT", "/repos/ann/shop/collaborators/bob", &json!({"permission": "write"}));
    gitea.api("PUT", "/repos/ann/shop/collaborators/reader", &json!({"permission": "read"}));

    let ann = gitea.join(&world, "ann");
    ann.share("prices", TEXT);
    let bob = gitea.join(&world, "bob");
    assert_eq!(bob.page("prices"), TEXT);
    ann.share_edit("prices", "Cents", "Ann's");
    bob.edit("prices", "None", "Bob's");
    bob.ctx(&["push", "--json"]).error("conflict", 6);
    bob.json(&["resolve", PRICES, "--merge"]);
    ann.save_page("racing", "# Racing\n");
    std::thread::scope(|scope| {
        [&ann, &bob]
            .map(|person| scope.spawn(|| person.json(&["push"])))
            .map(|push| push.join().unwrap())
    });
    assert_eq!(
        column(&ann.json(&["history", "prices"])["commits"], "author"),
        ["bob", "ann", "ann"]
    );

    let reader = gitea.join(&world, "reader");
    assert_eq!(
        [reader.page("prices"), reader.page("racing")],
        [bob.page("prices"), ann.page("racing")]
    );
    reader.edit("prices", "Bob's", "The reader's");
    reader.ctx(&["push", "--json"]).error("forbidden", 4);
    assert_eq!(reader.state("prices"), "modified");

    gitea.api("POST", "/repos/ann/shop/branch_protections", &json!({"rule_name": "contexo-pages"}));
    bob.edit("prices", "Bob's", "Refused");
    bob.ctx(&["push", "--json"]).error("forbidden", 4);

    gitea.store_login(&bob, "wrong");
    bob.ctx(&["pull", "--json"]).error("auth_rejected", 4);
    // Git has dropped the rejected login, and nobody is there to ask for another.
    assert_eq!(bob.json(&["status"])["remote"]["error"]["code"], "not_authenticated");
}
