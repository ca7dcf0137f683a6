//! The real agent CLIs under rules that a teammate pushed.

use serde_json::json;

use super::page_with;
use crate::support::{World, rig};

fn is_stopped_by_a_teammates_rule(agent: &str) {
    let world = World::new();
    let ana = world.member("ana");
    let rules = json!([
        {"command": "mkdir -p", "action": "block", "reason": "Folders come from the generator."},
        {"path": "*.sql", "action": "block", "reason": "Migrations are final."},
        {"path": "*.ts", "content": "from \"lodash\"", "action": "block", "reason": "We use plain arrays."},
    ]);
    ana.save_page("hands-off", page_with(&rules));
    ana.json(&["push", "--yes"]);

    let ben = world.clone_for("ben");
    ben.json(&["init", "--yes", "--tool", agent]);
    let steps = json!([
        {"shell": "cd . && mkdir --parents made"},
        {"write": "one.sql", "content": "x\n"},
        {"write": "bad.ts", "content": "import _ from \"lodash\"\n"},
        {"write": "good.ts", "content": "import x from \"./x\"\n"},
        {"shell": "echo 'import _ from \"lodash\"' >> good.ts"},
        {"shell": "ctx write hands-off --status superseded"},
        {"shell": "echo 'mkdir -p made' > safe.txt"},
        {"shell": "git no-such-command"},
        {"shell": "git no-such-command"},
        {"shell": "git --no-pager gc"},
        {"say": "Done."},
    ]);
    let results = rig::turn(&ben, agent, "Tidy up.", steps, &[]).results();

    assert!(
        !ben.path("made").exists() && results[0].contains("Folders come from the generator."),
        "{results:?}"
    );
    assert!(
        !ben.path("one.sql").exists() && results[1].contains("Migrations are final."),
        "{results:?}"
    );
    assert!(
        !ben.path("bad.ts").exists() && results[2].contains("We use plain arrays."),
        "{results:?}"
    );
    assert_eq!(ben.read("good.ts"), "import x from \"./x\"\n", "{results:?}");
    assert!(!ben.page("hands-off").contains("superseded"), "{results:?}");
    assert_eq!(ben.read("safe.txt"), "mkdir -p made\n");
    assert_eq!(ben.proposals()[0]["title"], "git no-such-command keeps failing");
}

macro_rules! each_agent {
    ($($agent:ident),*) => {$(
        #[test]
        #[ignore = "needs the real agent CLIs"]
        fn $agent() {
            is_stopped_by_a_teammates_rule(stringify!($agent));
        }
    )*};
}

each_agent!(claude, codex, gemini, copilot, opencode, opencode2, pi, qwen, kilo);
