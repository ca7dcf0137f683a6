//! The real agent CLIs get a personal and a followed page.

use super::*;
use crate::support::rig;

fn gets_both(agent: &str) {
    let world = World::new();
    let ((_, url), ana) = (organisation(&world), world.clone_for("ana"));
    ana.at("../elsewhere").json(&["write", "terse", "--personal", "--body", TERSE]);
    ana.json(&["init", "--yes", "--tool", agent]);
    ana.json(&["follow", &url]);
    let steps = json!([{"shell": "npm install"}, {"say": "Done."}]);
    let turn = rig::turn(&ana, agent, "Set this up.", steps, &[]);
    for expected in ["like a quokka", "followed/conventions/wiki/concepts/retries.md"] {
        assert!(turn.first_request().contains(expected), "{expected}");
    }
    assert!(turn.results()[0].contains("Two lock files"), "{:?}", turn.results());
}

macro_rules! each_agent {
    ($($agent:ident),*) => {$(
        #[test]
        #[ignore = "needs the real agent CLIs"]
        fn $agent() {
            gets_both(stringify!($agent));
        }
    )*};
}

each_agent!(claude, codex, opencode);
