//! Completion, in a real bash.

use crate::support::{Person, Run, World};

/// What Tab offers at the end of a line.
fn offered(person: &Person, line: &str) -> Vec<String> {
    let press_tab = r#"
        eval "$(ctx completion bash)"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        $(complete -p ctx | sed 's/.*-F \([^ ]*\).*/\1/') ctx "${!#}"
        printf '%s\n' "${COMPREPLY[@]}""#;
    let run = Run::of(person.command("bash").args(["-c", press_tab, "bash"]).args(line.split(' ')));
    assert_eq!(run.stderr, "");
    run.ok().lines().filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

#[test]
fn commands_pages_tags_types_and_agents_complete() {
    let world = World::new();
    let ana = world.member("ana");
    ana.save_page("prices", "---\ntags: [money, \"m;reboot\"]\n---\n# Prices\n");
    ana.save_page("retries", "# Retries\n");

    assert_eq!(offered(&ana, "ctx upd"), ["update"]);
    assert_eq!(offered(&ana, "ctx update --ch"), ["--check"]);
    assert_eq!(offered(&ana.at("src"), "ctx read pr"), ["prices"]);
    assert_eq!(offered(&ana, "ctx write x --tags m"), ["money"]);
    assert_eq!(offered(&ana, "ctx read prices --type en"), ["entity"]);
    assert_eq!(offered(&ana, "ctx resolve wiki/concepts/r"), ["wiki/concepts/retries.md"]);
    assert_eq!(offered(&ana, "ctx capture import --tool gem"), ["gemini"]);

    let outsider = world.newcomer("ben");
    assert!(offered(&outsider, "ctx read pr").is_empty());
    assert_eq!(
        offered(&outsider, &format!("ctx read --root {} re", ana.dir.display())),
        ["retries"]
    );
}

#[test]
fn each_shell_gets_a_script_that_calls_back() {
    let ana = World::new().newcomer("ana");
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        assert!(ana.ctx(&["completion", shell]).ok().contains("CTX_COMPLETE"), "{shell}");
    }
    ana.ctx(&["completion", "csh", "--json"]).error("usage", 3);
}
