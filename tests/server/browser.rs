//! Chromium, driven by the scripts in `browser/`. Screenshots go to `target/screenshots`.

use std::fs;

use ctx_knowledge::page::PageType;

use super::harness::{Account, Server, first_line};
use crate::support::{Person, Run, repo_file, tools};

const NEW_SECTION: &str = "\n## Currencies without cents\n\nThe yen has no smaller unit, so one unit is one yen. Ask the [[payment-provider]] for the exponent.\n";

fn drive(person: &Person, script: &str, arguments: &[&str]) {
    let script = tools::npm_ci("tests/server/browser").join(script);
    let person = person.with("SCREENSHOTS", repo_file("target/screenshots"));
    Run::of(person.command("node").arg(script).args(arguments)).ok();
}

/// Two people push the pages of `sample/`, and then one changes a page of the other.
fn fill(server: &Server) -> Account {
    let push_sample = |account: &Account, message: &str| {
        for folder in PageType::ALL.map(PageType::folder) {
            for file in fs::read_dir(repo_file("tests/server/sample").join(folder)).unwrap() {
                let file = file.unwrap();
                let page = fs::read_to_string(file.path()).unwrap();
                if page.contains(&format!("author: {}", account.name)) {
                    account
                        .write(&format!(".contexo/{folder}/{}", file.file_name().display()), page);
                }
            }
        }
        account.json(&["push", "-m", message]);
    };
    let backend = server.account("backend");
    push_sample(&backend, "Write down how billing works");
    let mobile = server.member(&backend, "mobile", "writer");
    mobile.json(&["pull"]);
    push_sample(&mobile, "Add what the app learned about checkout");
    let prices = mobile.page("prices").replace("to a person.", "to a person, in their locale.");
    mobile.save_page("prices", prices.replace("money]", "money, api]") + NEW_SECTION);
    mobile.json(&["push", "-m", "Cover currencies without cents"]);
    backend.json(&["pull"]);
    backend
}

#[test]
#[ignore = "needs chromium, node and npm"]
fn chromium_signs_in_reads_edits_and_accepts() {
    let server = Server::start();
    let owner = fill(&server);
    let rule = serde_json::json!([{"command": "npm install", "action": "block"}]);
    owner.mcp().call(
        "ctx_write_page",
        serde_json::json!({"slug": "use-pnpm", "body": "# Use pnpm", "rules": rule}),
    );
    owner.save_page("long", format!("---\ntags: [{0}]\nkind: {0}\nauthor: {0}\npaths: [{0}]\n---\n# {0}\n\n{0} [[gone]] ![A chart](chart.png) https://example.com/{0}\n", "w".repeat(90)));
    let (_process, local_url) = first_line(&mut owner.ctx_command(&["ui"]));
    let terminal = server.world.newcomer("laptop").with("TOKEN", &owner.token);
    drive(&terminal, "dashboard.mjs", &[&server.url, &local_url]);
    assert_eq!(terminal.json(&["auth", "status"])["email"], "backend@example.com");
    assert!(owner.page("use-pnpm").contains("npm install"));
}

#[test]
#[ignore = "needs chromium, node and npm"]
fn chromium_signs_in_with_openid_connect() {
    let issuer = format!("http://127.0.0.1:{}", tools::free_port());
    let server = Server::start_with(&[
        "--oidc-issuer",
        &issuer,
        "--oidc-client-id",
        "ctx",
        "--oidc-domain",
        "example.com",
    ]);
    server.owner();
    drive(&server.operator, "oidc.mjs", &[&server.url, &issuer]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs chromium, node, npm, openssl and apt"]
fn chromium_signs_in_and_edits_behind_a_tls_proxy() {
    let address = format!("127.0.0.1:{}", tools::free_port());
    let public_url = format!("https://{address}");
    let mut server = Server::start();
    let owner = server.owner();
    server.process.0.kill().unwrap();
    server.operator = server.operator.with("CONTEXO_PUBLIC_URL", &public_url);
    server.restart();

    let proxy = server.world.newcomer("proxy");
    let certify =
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out cert.pem";
    Run::of(proxy.command("openssl").args(certify.split(' '))).ok();
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|use_| format!("{use_}_temp_path {use_};"))
        .concat();
    let backend = &server.url;
    proxy.write(
        "nginx.conf",
        format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {temporary}
          server {{
            listen {address} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
            location / {{
              proxy_pass {backend};
              proxy_set_header Host $host;
              proxy_set_header X-Forwarded-For $remote_addr;
        }} }} }}"
        ),
    );
    let mut nginx = proxy.command(tools::debian("nginx", &["nginx"]).join("usr/sbin/nginx"));
    let _nginx = tools::Background::start(
        nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(&proxy.dir),
    );
    tools::wait_until("nginx listens", || std::net::TcpStream::connect(&address).is_ok());

    drive(&proxy.with("TOKEN", &owner.token), "tls.mjs", &[&public_url]);
    assert_eq!(server.stored(&["log", "-1", "--format=%s"]), "Edit prices [skip ci]");
}
