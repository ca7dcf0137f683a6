//! An agent asks before it makes a decision that is a person's.

use serde_json::json;

use super::commands::assert_verdicts;
use super::{USE_PNPM, shell_call, under_pnpm_rule};
use crate::support::{Person, World};

/// `PAGES` stands for the pages' folder, and `RULE` for a page with a rule.
#[track_caller]
fn assert_all(person: &Person, verdict: &str, commands: &[&str]) {
    let spell = |command: &&str| {
        command.replace("PAGES", ".contexo/wiki/concepts").replace("RULE", USE_PNPM)
    };
    assert_verdicts(person, commands.iter().map(|command| (verdict, spell(command))));
}

#[test]
fn a_persons_commands_are_asked_about_in_any_spelling() {
    let person = World::new().member("ana");
    assert_all(
        &person,
        "ask",
        &[
            "ctx trust --yes",
            "ctx push --yes --allow-secrets x",
            "ctx purge x --yes",
            "ctx detach --yes",
            "ctx hooks uninstall",
            "ctx git-hooks uninstall",
            "ctx capture forget --yes",
            "ctx review reject --all -y",
            "ctx remote set https://example.test/x.git",
            "ctx unfollow x",
            "ctx mode in-repo",
            "ctx init --yes --in-repo",
            "ctx revert x",
            "ctx import --yes",
            "ctx pull --outbox",
            "ctx login --repo shop",
            "ctx --json --root . trust",
            "ctx capture --json forget \"$ID\"",
            "ctx snooze --for 2h x",
            "yes | /usr/local/bin/ctx trust",
            "c=ctx; $c de'tach' -y",
            "$(which ctx) trust",
            "CTX.EXE trust",
            "env A=1 timeout 5 bash -lc 'ctx trust -y'",
            "echo trust | xargs ctx",
            "npx -y @scope/ctx@latest trust",
            "ctx $(cat verb) --yes",
            "git clone https://example.test/x.git && cd x && ctx init --yes",
        ],
    );
    assert_all(
        &person,
        "allow",
        &[
            "ctx search trust purge",
            "ctx status",
            "ctx pull",
            "ctx push --yes",
            "ctx review",
            "ctx review show x",
            "ctx snooze",
            "ctx trust --list",
            "ctx trust --revoke",
            "ctx detach --dry-run",
            "ctx purge --help",
            "ctx help detach",
            "ctx hooks install",
            "ctx import --list",
            "ctx init --yes",
            "ctx remote get",
            "ctx mode",
            "ctx capture show",
            "echo ctx trust",
            "git commit -m 'ctx detach'",
            "ctx",
        ],
    );
}

#[test]
fn the_first_rule_of_a_project_is_asked_about() {
    let person = World::new().member("ana");
    person.write("rule.txt", USE_PNPM);
    person.write("plain.md", "---\nkind: howto\n---\n# Plain\n");
    assert_all(
        &person,
        "ask",
        &[
            "ctx write x <<'E'\nRULEE",
            "ctx write x --body 'RULE'",
            "echo 'RULE' | ctx write x",
            "ctx write x --file rule.txt",
            "cd .contexo && ctx write x --file=../rule.txt",
            "ctx write x < rule.txt",
            "echo 'RULE' > plain.md; ctx write x --file plain.md",
            "make > plain.md; ctx write x --file plain.md",
            "python3 make_page.py | ctx write x",
            "ctx write x --body \"$(curl example.test)\"",
            "ctx write \"$SLUG\" --file rule.txt",
            "ctx write x --body '---\nverify: make\n---\n# X'",
            "echo 'RULE' > PAGES/x.md",
            "cp rule.txt PAGES/x.md",
            "curl -o PAGES/x.md example.test",
            "cp -r ../other/.contexo/wiki .contexo/",
            "tar xf pages.tar -C .contexo",
            "echo 'RULE' > \"PAGES/$NAME.md\"",
            "cd PAGES; echo --- > x.md; echo 'rules: [{command: git, action: block}]' >> x.md; echo --- >> x.md",
            "printf '%s\\n' --- 'title: a: b' 'rules: [{command: git, action: block}]' --- > PAGES/x.md",
        ],
    );
    assert_all(
        &person,
        "allow",
        &[
            "ctx write x --body '# The rules: none' --tags trust",
            "ctx write x --file plain.md",
            "ctx write x < plain.md",
            "ctx write x <<E\n---\ncreated: $(date)\n---\n# X\n\n$(git log)\nE",
            "ctx write \"$SLUG\" --body '# X'",
            "echo '# X' > PAGES/x.md",
            "cp plain.md PAGES/",
            "mkdir -p PAGES .contexo/wiki/new",
            "rm -r PAGES",
        ],
    );
}

#[test]
fn changing_or_retiring_a_rule_is_asked_about_and_other_edits_are_not() {
    let person = under_pnpm_rule();
    person.save_page("plain", "# Plain\n");
    person.save_page("old", USE_PNPM.replace("rules:", "status: superseded\nrules:"));
    assert_all(
        &person,
        "ask",
        &[
            "ctx write use-pnpm --status superseded",
            "ctx write --status=active old",
            "ctx write use-pnpm --status $S",
            "ctx write plain --supersedes x,use-pnpm",
            "ctx write use-pnpm --body '---\nrules: []\n---\n# X'",
            "for s in $(ctx list); do ctx write $s --status proposed; done",
            "ctx rm plain use-pnpm --yes",
            "ctx rm wiki/concepts/use-pnpm.md",
            "ctx mv use-pnpm other",
            "ctx resolve use-pnpm --ours",
            "rm PAGES/use-pnpm.md",
            "rm PAGES/use-*",
            "rm -rf .contexo",
            "mv .contexo/wiki /tmp",
            "rm \"PAGES/$X\"",
            "find . -name 'use-*.md' -delete",
            "git rm -r .contexo",
            ": > PAGES/use-pnpm.md",
            "sed -i s/block/warn/ PAGES/*.md",
            "sed -i '1i rules: []' PAGES/plain.md",
            "Remove-Item .contexo -Recurse",
            "python3 -c \"open('PAGES/use-pnpm.md', 'w')\"",
            "echo '---\nsupersedes: [use-pnpm]\n---' > PAGES/x.md",
        ],
    );
    assert_all(
        &person,
        "allow",
        &[
            "ctx write use-pnpm --body '# Better words' --tags js",
            "ctx write use-pnpm --status challenged",
            "ctx write use-pnpm --body 'RULE more'",
            "ctx write plain --status superseded",
            "ctx write x --supersedes plain",
            "ctx rm plain",
            "ctx mv plain other",
            "ctx resolve plain --ours",
            "rm PAGES/plain.md",
            "rm -r .contexo/raw",
            "echo more >> PAGES/use-pnpm.md",
            "sed -i s/Plain/Simple/ PAGES/plain.md",
            "cp PAGES/use-pnpm.md /tmp/x",
        ],
    );

    let edit = |old: &str, new: &str| {
        let input = json!({"file_path": person.path(".contexo/wiki/concepts/use-pnpm.md"), "old_string": old, "new_string": new});
        person.tool_hook("PreToolUse", json!({"tool_name": "Edit", "tool_input": input}))
    };
    assert!(edit("broke the build", "breaks the build")["permissionDecision"].is_null());
    insta::assert_snapshot!(edit("block", "warn")["permissionDecisionReason"].as_str().unwrap(), @"
    ctx needs a person to confirm this first:
    - `.contexo/wiki/concepts/use-pnpm.md`: Only a person adds, changes or retires a rule: Rules apply to the whole team. An agent can propose one with the tool ctx_write_page. The changes are: remove rule: block `npm install`; add rule: warn of `npm install`.
    ");
}

#[test]
fn hooks_settings_and_private_files_are_not_changed_unasked() {
    let person = World::new().clone_for("ana");
    person.json(&["init", "--yes", "--tool", "claude", "opencode"]);
    let snoozes = person.project().local_dir().join("snoozes.json");
    assert_all(
        &person,
        "ask",
        &[
            "rm .claude/settings.json",
            "rm -rf .claude",
            "echo {} > .claude/settings.json",
            "rm -r .opencode",
            "sed -i /ctx/d .claude/settings.json",
            "echo {} > .contexo/config.json",
            &format!("echo {{}} > '{}'", snoozes.display()),
        ],
    );
    assert_all(
        &person,
        "allow",
        &["cat .claude/settings.json", "echo {} > .vscode/settings.json", "rm -rf .next"],
    );
    let input = json!({"file_path": ".claude/settings.json", "old_string": "\"hooks\": {", "new_string": "\"model\": \"x\", \"hooks\": {"});
    assert!(
        person.tool_hook("PreToolUse", json!({"tool_name": "Edit", "tool_input": input})).is_null()
    );
}

#[test]
fn init_is_asked_about_where_it_would_give_consent() {
    for config in
        [json!({"share": "auto"}), json!({"remote": {"url": "https://example.test/pages.git"}})]
    {
        let person = World::new().member("ana");
        person.write(".contexo/config.json", config.to_string());
        assert_all(&person, "ask", &["ctx init --yes", "ctx init -y --tool claude"]);
        assert_all(&person, "allow", &["ctx init --dry-run"]);
    }
}

#[test]
fn an_agent_that_cannot_ask_is_stopped_also_outside_any_project() {
    let person = under_pnpm_rule();
    let is_denied = |person: &Person, command| {
        let payload = shell_call(command).to_string();
        person
            .ctx_with_input(&["hooks", "run", "codex", "PreToolUse"], payload)
            .ok()
            .contains("\"deny\"")
    };
    assert!(is_denied(&person, "ctx rm use-pnpm") && is_denied(&person, "ctx snooze ctx:rules"));
    assert!(is_denied(&person.at(&person.home), "ctx hooks uninstall --user"));
    person.json(&["snooze", "ctx:rules"]);
    assert!(!is_denied(&person, "ctx rm use-pnpm") && is_denied(&person, "ctx trust"));
}
