//! Every route, for every kind of caller.

use std::collections::BTreeSet;

use serde_json::json;

use super::harness::{Answer, Server, send};

/// Ordered, so that each may do what those before may.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Caller {
    Nobody,
    Stranger,
    Reader,
    Writer,
    Owner,
}
use Caller::{Nobody, Owner, Reader, Stranger, Writer};

/// A route with its query, the least caller that gets in, and the status that they get. The requests
/// name nothing that exists where they would change something, so some end in 400 or 404.
const ROUTES: &[(&str, Caller, u16)] = &[
    ("GET /healthz", Nobody, 200),
    ("GET /login", Nobody, 200),
    ("POST /login", Nobody, 401),
    ("GET /oidc/start", Nobody, 404),
    ("GET /oidc/callback", Nobody, 404),
    ("POST /api/v1/logins", Nobody, 200),
    ("POST /api/v1/logins/outcome", Nobody, 401),
    ("GET /", Stranger, 200),
    ("POST /join", Stranger, 403),
    ("POST /logout", Stranger, 303),
    ("GET /authorize", Stranger, 404),
    ("POST /authorize", Stranger, 404),
    ("GET /tokens", Stranger, 200),
    ("POST /tokens", Stranger, 200),
    ("POST /tokens/{id}/revoke", Stranger, 404),
    ("GET /api/v1/me", Stranger, 200),
    ("POST /api/v1/join", Stranger, 403),
    ("GET /api/v1/repos", Stranger, 200),
    ("GET /git/{repo}/info/refs?service=git-upload-pack", Reader, 200),
    ("POST /git/{repo}/git-upload-pack", Reader, 200),
    ("GET /git/{repo}/info/refs?service=git-receive-pack", Writer, 200),
    ("POST /git/{repo}/git-receive-pack", Writer, 200),
    ("GET /repos/{repo}", Reader, 200),
    ("GET /repos/{repo}/search?q=floats", Reader, 200),
    ("GET /repos/{repo}/page/{*path}", Reader, 200),
    ("GET /repos/{repo}/history/{*path}", Reader, 200),
    ("GET /repos/{repo}/diff/{*path}", Reader, 200),
    ("GET /repos/{repo}/timeline", Reader, 200),
    ("GET /repos/{repo}/map", Reader, 200),
    ("GET /repos/{repo}/attention", Reader, 200),
    ("GET /repos/{repo}/review/{*path}", Reader, 404),
    ("POST /repos/{repo}/review/{*path}", Writer, 400),
    ("GET /repos/{repo}/edit/{*path}", Writer, 200),
    ("POST /repos/{repo}/edit/{*path}", Writer, 409),
    ("GET /repos/{repo}/members", Reader, 200),
    ("POST /repos/{repo}/members", Owner, 404),
    ("POST /repos/{repo}/invites", Owner, 200),
    ("POST /repos/{repo}/invites/{id}/revoke", Owner, 404),
    ("GET /api/v1/repos/{repo}/members", Reader, 200),
    ("PUT /api/v1/repos/{repo}/members/{email}", Owner, 404),
    ("DELETE /api/v1/repos/{repo}/members/{email}", Owner, 404),
    ("GET /api/v1/repos/{repo}/invites", Owner, 200),
    ("POST /api/v1/repos/{repo}/invites", Owner, 200),
    ("DELETE /api/v1/repos/{repo}/invites/{id}", Owner, 404),
    // Last, since it ends each caller's token.
    ("DELETE /api/v1/me/token", Stranger, 200),
];

fn call(server: &Server, route: &str, repo: &str, token: Option<&String>) -> Answer {
    let (method, path) = route.split_once(' ').unwrap();
    let path = (path.replace("{repo}", repo).replace("{*path}", "wiki/concepts/prices.md"))
        .replace("{id}", "999")
        .replace("{email}", "nobody@example.com");
    let request = token
        .iter()
        .fold(server.request(method, &path), |request, token| request.bearer_auth(token));
    let fields = json!({"key": "ctxi_0", "role": "reader", "label": "", "days": 1, "expires_in_seconds": 60});
    send(match (method, path.split('/').nth(1)) {
        ("GET", _) => request,
        (_, Some("git")) => {
            let service = path.rsplit('/').next().unwrap();
            request.header("content-type", format!("application/x-{service}-request")).body("0000")
        }
        (_, Some("api")) => request.json(&fields),
        _ => request.form(&fields),
    })
}

#[test]
fn the_table_names_every_route() {
    let tested = ROUTES.iter().map(|(route, ..)| route.split('?').next().unwrap().to_owned());
    assert_eq!(
        tested.collect::<BTreeSet<_>>(),
        ctx_server::team::route_list().into_iter().collect()
    );
}

#[test]
fn each_route_lets_in_exactly_its_roles() {
    let server = Server::start();
    let owner = server.owner();
    let callers = [
        (Nobody, None),
        (Stranger, Some(server.account("stranger").token)),
        (Reader, Some(server.member(&owner, "reader", "reader").token)),
        (Writer, Some(server.member(&owner, "writer", "writer").token)),
        (Owner, Some(owner.token)),
    ];
    for &(route, least, status) in ROUTES {
        for (caller, token) in &callers {
            let answer = call(&server, route, "shop", token.as_ref());
            let context = format!("{route} for {caller:?}: {answer:?}");
            if *caller >= least {
                assert_eq!(answer.status, status, "{context}");
            } else if *caller == Nobody {
                assert!(
                    answer.status == 401 || answer.header("location").starts_with("/login"),
                    "{context}"
                );
            } else {
                assert!(answer.status == 403 && answer.body.contains("forbidden"), "{context}");
            }
            if *caller < Reader {
                assert!(
                    !answer.body.contains("cents") && !answer.body.contains("owner@"),
                    "{context}"
                );
            }
        }
        if route.contains("/repos/{repo}") {
            let answer = call(&server, route, "missing", callers[1].1.as_ref());
            assert!(
                answer.status == 404 && answer.body.contains("repo_not_found"),
                "{route}: {answer:?}"
            );
        }
    }
}

#[test]
fn a_repository_id_has_no_way_out_of_the_data_folder() {
    let server = Server::start();
    let owner = server.owner();
    // The world's own bare repository lies at `../../shop.git` from the server's.
    for id in [
        "..%2F..%2Fshop.git",
        "%2E%2E%5Cshop",
        "shop.git%2F..%2Fshop.git",
        "shop%00",
        "%FF",
        "-shop",
    ] {
        for (route, ..) in ROUTES.iter().filter(|(route, ..)| route.contains("{repo}")) {
            let answer = call(&server, route, id, Some(&owner.token));
            assert!(
                answer.status == 404 && answer.body.contains("repo_not_found"),
                "{route} {id}: {answer:?}"
            );
        }
    }
    for file in ["HEAD", "config", "info/refs", "objects/info/packs"] {
        assert!(
            matches!(server.get(&owner, &format!("/git/shop.git/{file}")).status, 403 | 404),
            "{file}"
        );
    }
}

#[test]
fn failed_logins_are_limited_without_locking_out_people_at_work() {
    let server = Server::start_with(&["--trust-proxy"]);
    let (working, unused) = (server.account("dev").token, server.mint_token("new"));
    let me = |token: &str| server.request("GET", "/api/v1/me").bearer_auth(token);
    for attempt in 0..20 {
        assert_eq!(send(me(&format!("ctxp_{attempt}"))).status, 401);
    }
    assert_eq!(
        [&"ctxp_x".to_owned(), &unused, &working].map(|token| send(me(token)).status),
        [429, 429, 200]
    );
    assert_eq!(send(server.request("POST", "/login").form(&json!({"token": "x"}))).status, 429);
    assert_eq!(send(me(&unused).header("x-forwarded-for", "127.0.0.1, 127.0.0.2")).status, 200);
}
