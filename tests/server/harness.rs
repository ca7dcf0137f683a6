//! A running `ctx serve`, and the people who use it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use ctx_knowledge::Project;
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::redirect::Policy;
use serde_json::{Value, json};

use crate::support::tools::Background;
use crate::support::{Person, Run, World, files_below};

pub struct Server {
    pub process: Background,
    pub url: String,
    pub data: PathBuf,
    pub operator: Person,
    pub world: World,
    http: Client,
}

/// Someone with a project who is signed in.
pub struct Account {
    pub person: Person,
    pub token: String,
}

impl std::ops::Deref for Account {
    type Target = Person;

    fn deref(&self) -> &Person {
        &self.person
    }
}

impl Server {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    pub fn start_with(options: &[&str]) -> Self {
        let world = World::new();
        let data = world.dir.join("data");
        let operator = (world.newcomer("operator").with("CONTEXO_DATA_ROOT", &data))
            .with("CONTEXO_OIDC_CLIENT_SECRET", "only-for-this-test");
        let (process, url) = serve(&operator, &[&["--listen", "127.0.0.1:0"], options].concat());
        Self { process, url, data, operator, world, http: http() }
    }

    /// Starts again on the same port, once the process has ended.
    pub fn restart(&mut self) {
        self.process.0.wait().unwrap();
        (self.process, _) = serve(&self.operator, &["--listen", &self.url["http://".len()..]]);
    }

    pub fn log(&self) -> String {
        self.operator.read("server.log")
    }

    pub fn mint_token(&self, name: &str) -> String {
        let email = format!("{name}@example.com");
        self.operator
            .ctx(&["serve", "token", "--name", name, "--email", &email])
            .ok()
            .trim()
            .to_owned()
    }

    /// Someone whose project points at `shop`. They are a member only once they push or join.
    pub fn account(&self, name: &str) -> Account {
        let (person, token) = (self.world.newcomer(name), self.mint_token(name));
        person.git(&["init", "-q"]);
        Project::create(&person.dir).unwrap();
        person.json(&["login", "--server", &self.url, "--token", &token, "--repo", "shop"]);
        Account { person, token }
    }

    /// The owner of `shop`, which has the page `prices`.
    pub fn owner(&self) -> Account {
        let owner = self.account("owner");
        owner.save_page("prices", "# Prices are integer cents\n\n## Why\n\nFloats round.\n");
        owner.json(&["push"]);
        owner
    }

    pub fn member(&self, owner: &Account, name: &str, role: &str) -> Account {
        let account = self.account(name);
        account.json(&["join", &invite(owner, role)]);
        account
    }

    pub fn git_url(&self, repo: &str) -> String {
        format!("{}/git/{repo}.git", self.url)
    }

    /// Plain git with someone's token.
    pub fn git(&self, account: &Account, arguments: &[&str]) -> Run {
        let header = format!("http.extraHeader=Authorization: Bearer {}", account.token);
        Run::of(account.command("git").args(["-c", &header]).args(arguments))
    }

    /// Git in the server's own copy of `shop`.
    pub fn stored(&self, arguments: &[&str]) -> String {
        self.operator.at(self.data.join("repos/shop.git")).git(arguments)
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.http.request(method.parse().unwrap(), format!("{}{path}", self.url))
    }

    pub fn get(&self, account: &Account, path: &str) -> Answer {
        send(self.request("GET", path).bearer_auth(&account.token))
    }

    /// Signs in as a browser does, and gives the cookie.
    pub fn session(&self, token: &str) -> String {
        send(self.request("POST", "/login").form(&json!({"token": token}))).cookie()
    }
}

pub fn invite(owner: &Account, role: &str) -> String {
    text(&owner.json(&["invite", "mint", "--role", role])["key"])
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// Runs `ctx serve` and waits for its address.
pub fn serve(operator: &Person, options: &[&str]) -> (Background, String) {
    let log = File::options().create(true).append(true).open(operator.path("server.log")).unwrap();
    let (process, line) =
        first_line(operator.ctx_command(&["serve", "--json"]).args(options).stderr(log));
    let document: Value =
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("{}", operator.read("server.log")));
    (process, text(&document["url"]))
}

/// Starts a program that prints a line when it is ready.
pub fn first_line(command: &mut Command) -> (Background, String) {
    let mut process = Background::start(command.stdin(Stdio::null()).stdout(Stdio::piped()));
    let mut line = String::new();
    BufReader::new(process.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    (process, line.trim().to_owned())
}

pub fn http() -> Client {
    let loopback = "http://127.0.0.1".parse().unwrap();
    let builder = ctx_app::http::builder(&loopback).redirect(Policy::none());
    builder.tls_certs_only([]).pool_max_idle_per_host(0).build().unwrap()
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub body: String,
    headers: reqwest::header::HeaderMap,
}

impl Answer {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn cookie(&self) -> String {
        assert_eq!(self.status, 303, "{self:?}");
        self.header("set-cookie").split(';').next().unwrap().to_owned()
    }

    /// Asserts success, and that the body holds all of these.
    #[track_caller]
    pub fn shows(&self, parts: &[&str]) -> &str {
        assert_eq!(self.status, 200, "{}", self.body);
        for part in parts {
            assert!(self.body.contains(part), "no {part} in {}", self.body);
        }
        &self.body
    }
}

pub fn send(request: RequestBuilder) -> Answer {
    let response = request.send().unwrap();
    Answer {
        status: response.status().as_u16(),
        headers: response.headers().clone(),
        body: response.text().unwrap(),
    }
}

/// The files under a folder that hold this text.
pub fn files_holding(folder: &std::path::Path, secret: &str) -> Vec<PathBuf> {
    let holds = |file: &PathBuf| String::from_utf8_lossy(&fs::read(file).unwrap()).contains(secret);
    files_below(folder).into_iter().filter(holds).collect()
}
