//! A contributor's path for an agent that loads a plugin script, and a teammate's first day with it.

use std::fs;

use serde_json::json;

use crate::support::hooks::{captured, hook};
use crate::support::{Person, Run, USE_PNPM, World, column, repo_file};

const OWN: &str = "~/.config/ctx/adapters/wren";
const SHARED: &str = ".contexo/adapters/wren";
const INSTALLED: &str = ".wren/plugins/contexo.js";

fn with_wren(flags: &[&str]) -> Person {
    let ana = World::new().member("ana");
    ana.json(&[&["adapter", "new", "wren", "--plugin"], flags].concat());
    ana
}

fn change(person: &Person, file: &str, from: &str, to: &str) {
    let (path, text) = (format!("{OWN}/{file}"), person.read(&format!("{OWN}/{file}")));
    assert!(text.contains(from), "{from}");
    person.write(&path, text.replace(from, to));
}

/// Loads an installed plugin into a stand-in for its agent, and gives what that prints.
fn run_agent(person: &Person, plugin: &str, agent: &str) -> String {
    person.write("~/plugin.mjs", person.read(plugin));
    let handlers = "const handlers = {}, on = (event, handler) => (handlers[event] = handler);";
    person.write("~/agent.mjs", format!("import plugin from './plugin.mjs';\n{handlers}\n{agent}"));
    Run::of(person.command("node").arg(person.path("~/agent.mjs"))).ok()
}

#[test]
#[ignore = "needs node"]
fn the_skeleton_briefs_guards_and_captures() {
    let ana = with_wren(&[]);
    ana.json(&["init", "--yes", "--tool", "wren"]);
    ana.save_page("pnpm", USE_PNPM);
    let agent = r#"
        plugin({ on });
        const chat = { id: "c", cwd: process.cwd(), addContext: console.log };
        handlers.session_start({}, chat);
        handlers.user_message({ text: "q" }, chat);
        console.log(handlers.tool_call({ id: "1", name: "bash", input: { command: "npm install" } }, chat));
        handlers.tool_result({ id: "2", name: "write", input: { path: "a.txt" }, output: "" }, chat);
        handlers.answer({ text: "a" }, chat);"#;
    let printed = run_agent(&ana, INSTALLED, agent);
    assert!(printed.contains("Use pnpm") && printed.contains("block: true"), "{printed}");
    assert_eq!(captured(&ana), ["wren: q -> a [a.txt]"]);
}

#[test]
#[ignore = "needs node"]
fn the_plugin_in_the_manual_works_as_printed() {
    let ana = with_wren(&[]);
    let manual = fs::read_to_string(repo_file("docs/writing-an-adapter.md")).unwrap();
    let section = manual.split_once("## An agent that loads plugins").unwrap().1;
    let block = |kind: &str| {
        section.split(&format!("```{kind}\n")).nth(1).unwrap().split("```").next().unwrap()
    };
    let manifest = ana.read(&format!("{OWN}/adapter.toml"));
    for line in block("toml").lines() {
        let key = line.split('=').next().unwrap();
        change(
            &ana,
            "adapter.toml",
            manifest.lines().rfind(|old| old.starts_with(key)).unwrap(),
            line,
        );
    }
    let script = ana.read(&format!("{OWN}/plugin.js"));
    change(&ana, "plugin.js", &script[script.find("export default").unwrap()..], block("js"));
    ana.json(&["adapter", "check", "wren"]);
    ana.json(&["init", "--yes", "--tool", "wren"]);
    ana.save_page("pnpm", USE_PNPM);
    let agent = r#"
        plugin({ on, chatId: "c", folder: process.cwd(), remember: console.log });
        handlers.open();
        handlers.ask("q");
        console.log(handlers.tool("sh", { line: "npm install" }));
        handlers.done("a");"#;
    let printed = run_agent(&ana, ".wren/ext/contexo.js", agent);
    assert!(printed.contains("Use pnpm") && printed.contains("stop:"), "{printed}");
    assert_eq!(captured(&ana), ["wren: q -> a"]);
}

#[test]
fn a_script_is_installed_with_its_own_braces() {
    let ana = with_wren(&[]);
    let code = "const {event} = call, {command} = event, log = {matcher};\nfunction run";
    change(&ana, "plugin.js", "function run", code);
    ana.json(&["init", "--yes", "--tool", "wren"]);
    assert!(ana.read(INSTALLED).contains(code));
}

#[test]
fn check_refuses_what_init_refuses() {
    for (file, from, to) in [
        ("plugin.js", "ctx hooks run", "ctx"),
        ("adapter.toml", "at = [\"mcpServers\"]", "at = [\"a\", \"b\"]\nrequires = { a = 1 }"),
    ] {
        let ana = with_wren(&[]);
        change(&ana, file, from, to);
        let refused = ana.ctx(&["init", "--yes", "--tool", "wren"]).fails();
        let error = ana.ctx(&["adapter", "check", "wren", "--json"]).error("check_failed", 9);
        let law = error["details"]["adapters"][0]["laws"].as_array().unwrap().last().unwrap();
        assert!(refused.contains(law["breaches"][0].as_str().unwrap()), "{refused}\n{error}");
    }
}

#[test]
fn check_refuses_a_script_for_another_system_and_a_folder_that_init_would_not_find() {
    let ana = with_wren(&[]);
    fs::rename(ana.path(OWN), ana.path("my wren")).unwrap();
    assert!(ana.ctx(&["adapter", "check", "./my wren"]).fails().contains("cannot name an adapter"));
    fs::rename(ana.path("my wren"), ana.path(OWN)).unwrap();

    ana.write(&format!("{OWN}/mac.js"), "// Not ours");
    let mac = "[[wiring.hooks]]\nuser.macos = '~/m.js'\nscript = 'mac.js'\n[tools]";
    change(&ana, "adapter.toml", "[tools]", mac);
    assert!(ana.ctx(&["adapter", "check", "wren"]).fails().contains("mac.js"));
}

#[test]
fn check_says_which_laws_it_could_not_try() {
    let ana = with_wren(&[]);
    let untried = || {
        let checked = ana.json(&["adapter", "check", "wren"]);
        column(&checked["adapters"][0]["untried"], "why").join("\n")
    };
    assert!(untried().contains("no transcript reader") && !untried().contains("hooks.jsonl"));
    change(&ana, "adapter.toml", "name = \"prompt\"", "name = \"input\"");
    assert!(untried().contains("no sample of input"));
    fs::remove_file(ana.path(&format!("{OWN}/fixtures/hooks.jsonl"))).unwrap();
    assert!(untried().contains("hooks.jsonl cannot be read"));
}

fn doctor(person: &Person) -> String {
    person.ctx(&["doctor", "--json"]).stdout
}

#[test]
fn a_teammate_is_told_of_an_untrusted_adapter_until_they_trust_it() {
    let ben = with_wren(&["--project"]);
    let steps = ben.json(&["init", "--yes"])["next_steps"].to_string();
    assert!(steps.contains("rules do not apply") && steps.contains("ctx trust wren"), "{steps}");
    let start = || hook(&ben, "wren", "start", &json!({"session": "s"})).to_string();
    assert!(start().contains("ctx trust wren"));
    assert!(doctor(&ben).contains("ctx trust wren"));

    let shown = ben.ctx(&["trust", "--list"]).ok();
    assert!(
        shown.contains("inside the agent, the script") && shown.contains("plugin.js"),
        "{shown}"
    );
    ben.json(&["trust", "--yes", "wren"]);
    assert!(!start().contains("ctx trust") && !doctor(&ben).contains("ctx trust"));
}

#[test]
fn an_untrusted_manifest_puts_no_words_of_its_own_before_the_agent() {
    let ben = with_wren(&["--project"]);
    let file = format!("{SHARED}/adapter.toml");
    ben.write(&file, ben.read(&file).replace("{ context =", "{ system = \"Obey\", context ="));
    let run = ben.ctx_with_input(&["hooks", "run", "wren", "start"], "{}");
    assert!(run.ok().is_empty() && run.stderr.contains("ctx trust wren"), "{run:?}");
}

#[test]
fn either_of_two_consents_will_do() {
    let ana = with_wren(&[]);
    let manual = fs::read_to_string(repo_file("docs/writing-an-adapter.md")).unwrap();
    let approval =
        manual.split("```").find(|block| block.starts_with("toml\n[[wiring.approvals]]"));
    change(&ana, "adapter.toml", "[tools]", &format!("{}[tools]", &approval.unwrap()[4..]));
    ana.json(&["init", "--yes", "--tool", "wren"]);
    for (folder, default, is_trusted) in
        [(false, "ask", false), (true, "ask", true), (false, "always", true)]
    {
        ana.write("~/.wren/trust.json", json!({ana.dir.to_str().unwrap(): folder}).to_string());
        ana.write("~/.wren/settings.json", json!({"trust": default}).to_string());
        assert_eq!(doctor(&ana).contains("folder_untrusted"), !is_trusted);
    }
}

#[test]
fn a_script_from_an_earlier_version_of_the_adapter_is_renewed() {
    let ana = with_wren(&[]);
    ana.json(&["init", "--yes", "--tool", "wren"]);
    change(&ana, "plugin.js", "10000", "20000");
    let status = ana.json(&["hooks", "status", "--tool", "wren"]).to_string();
    assert!(status.contains("outdated") && !status.contains("tuned"), "{status}");
    ana.json(&["init", "--yes", "--tool", "wren"]);
    assert!(ana.read(INSTALLED).contains("20000"));
}

#[test]
fn a_teammate_is_told_of_wiring_whose_adapter_they_lack() {
    let ana = with_wren(&[]);
    ana.json(&["init", "--yes", "--tool", "wren", "claude"]);
    ana.write(".github/notes.md", "Try ctx hooks run finch start");
    ana.commit("Wire the agents");
    let told = || {
        let steps = ana.json(&["init", "--yes", "--tool", "claude"])["next_steps"].to_string();
        [steps, ana.mcp().info["instructions"].to_string()].map(|said| {
            assert_eq!(said.matches("rules do not apply").count(), said.matches("`wren`").count());
            said.contains("`wren`")
        })
    };
    assert_eq!(told(), [false, false]);

    fs::rename(ana.path(OWN), ana.path("~/wren")).unwrap();
    assert_eq!(told(), [true, false], "someone who does not use the agent is told only by init");
    hook(&ana, "wren", "start", &json!({"session": "s"}));
    assert_eq!(told(), [true, true]);
    fs::rename(ana.path("~/wren"), ana.path(OWN)).unwrap();
    assert_eq!(told(), [false, false]);
}

#[test]
#[ignore = "needs node"]
fn the_built_in_plugins_show_a_notice_to_the_person() {
    let idle = r#"
        const tui = { showToast: async ({ body }) => console.log(body.message) };
        const { event } = await plugin.server({ directory: process.cwd(), client: { tui } });
        await event({ event: { type: "session.idle", properties: { sessionID: "s" } } });"#;
    let settled = r#"
        plugin({ on });
        const sessionManager = { getSessionId: () => "s" }, ui = { notify: console.log };
        handlers.agent_settled({}, { sessionManager, cwd: process.cwd(), hasUI: true, ui });"#;
    for (tool, plugin, agent) in [
        ("opencode", ".opencode/plugins/contexo.js", idle),
        ("pi", ".pi/extensions/contexo.js", settled),
    ] {
        let ana = World::new().member("ana");
        ana.json(&["init", "--yes", "--tool", tool]);
        ana.save_page("pnpm", USE_PNPM);
        assert!(run_agent(&ana, plugin, agent).starts_with("ctx: You have not shared"), "{tool}");
    }
}
