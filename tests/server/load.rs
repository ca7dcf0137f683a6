//! Many clients at once, and a server that dies.

use std::sync::Barrier;
use std::thread;

use super::harness::{Server, invite};

#[test]
fn fifty_clients_at_once_lose_nothing() {
    let server = Server::start();
    let owner = server.owner();
    let key = invite(&owner, "writer");
    let clients: Vec<_> = (0..50).map(|number| server.account(&format!("dev{number}"))).collect();
    let start = Barrier::new(clients.len());
    thread::scope(|scope| {
        for client in &clients {
            scope.spawn(|| {
                // The last in line waits for all the others, however slow the machine is.
                let client = client.with("CONTEXO_GIT_TIMEOUT", "10m");
                start.wait();
                client.json(&["join", &key]);
                client.save_page(&client.name, format!("# By {}\n", client.name));
                client.json(&["push"]);
                client.json(&["pull"]);
            });
        }
    });
    owner.json(&["pull"]);
    for client in &clients {
        assert_eq!(owner.page(&client.name), client.page(&client.name));
    }
    assert_eq!(server.stored(&["rev-list", "--count", "HEAD"]), "51");
}

/// Git's own hook for ref updates marks the two moments that matter: the branch is locked, and it
/// has moved. There it kills the server, alone or with all of git.
#[test]
#[cfg(unix)]
fn a_sigkill_during_a_push_loses_nothing() {
    let mut server = Server::start();
    let owner = server.owner();
    let reader = server.member(&owner, "reader", "reader");
    let hook = server.data.join("hooks/reference-transaction");
    for (round, (moment, also)) in
        [("prepared", ""), ("prepared", "0"), ("committed", "0")].into_iter().enumerate()
    {
        let slug = format!("round-{round}");
        owner.save_page(&slug, format!("# Round {round}\n"));
        let kill = format!("kill -KILL {} {also}", server.process.0.id());
        let script = format!("if [ $1 = {moment} ]; then rm \"$0\"; {kill}; fi");
        server.operator.write_script(hook.to_str().unwrap(), &script);
        owner.ctx(&["push", "--json"]).error("network", 7);
        assert!(!hook.exists());

        server.restart();
        assert_eq!(owner.json(&["push"])["conflicts"], serde_json::json!([]));
        reader.json(&["pull"]);
        assert_eq!(reader.page(&slug), owner.page(&slug));
        assert_eq!(owner.json(&["status"])["counts"]["unchanged"], round + 2);
    }
    server.stored(&["fsck", "--strict"]);
    assert_eq!(server.stored(&["rev-list", "--count", "HEAD"]), "4");
}
