//! A read-only folder and a full disk. Each command gets its own in a private mount namespace, since
//! permissions do not hold back root.

use std::fs;

use super::*;
use crate::support::files_below;

const READ_ONLY: &str = r#"mount --bind -o ro "$PWD" "$PWD" && cd "$PWD" && exec "$@""#;
/// Moves `.contexo/` to a small disk, fills that, and afterwards brings back what is on it.
const FULL: &str = r#"
    set -e
    mkdir -p ../disk
    mount -t tmpfs -o size=4m none ../disk
    cp -a .contexo ../disk/
    mount --bind ../disk/.contexo .contexo
    cat /dev/zero >../disk/filler 2>/dev/null || true
    "$@" && status=0 || status=$?
    umount -l .contexo
    rm -r .contexo
    cp -a ../disk/.contexo .
    exit $status"#;

fn ctx_on(disk: &str, person: &Person, arguments: &[&str]) -> Run {
    let mut command = person.command("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", disk, "sh", "ctx"]).args(arguments);
    Run::with_input(&mut command, payload(person, "What are prices in?"))
}

fn hooks_and_readers_work_and_writes_fail(disk: &str, cause: &str) {
    for is_fresh_clone in [false, true] {
        let ana = at_work();
        ana.json(&["search", "cents"]);
        ana.save_page("retries", "# Retry twice\n");
        if is_fresh_clone {
            fs::remove_dir_all(ana.path("~private")).unwrap();
        }
        let fire = |event| reply(&ctx_on(disk, &ana, &["hooks", "run", "claude", event]));
        assert!(fire("SessionStart").contains("integer cents"));
        assert!(fire("PreToolUse").contains("deny"));
        for event in ["UserPromptSubmit", "PostToolUse", "Stop"] {
            fire(event);
        }
        for reader in
            [&["read", "retries"][..], &["search", "twice"], &["brief"], &["status", "--offline"]]
        {
            assert!(ctx_on(disk, &ana, reader).ok().contains("etr"), "{reader:?}");
        }
        for slug in ["prices", "new"] {
            let complaint = ctx_on(disk, &ana, &["write", slug, "--body", "# Floats"]).fails();
            assert!(complaint.contains(cause) && complaint.contains(".contexo"), "{complaint}");
        }

        assert_eq!(ana.page("prices"), "# Prices are integer cents\n");
        assert_eq!(files_below(&ana.path(".contexo/wiki")).len(), 3);
        talk(&ana, "afterwards");
        let kept = prompts(&ana);
        assert!(kept.last().unwrap() == "afterwards" && (is_fresh_clone || kept[0] == "first"));
        assert!(ana.ctx(&["search", "twice"]).ok().contains("retries"));
        assert!(!ana.git(&["status", "--porcelain", "-uall"]).contains(".local"));
    }
}

#[test]
#[ignore = "needs unshare and mount namespaces"]
fn a_read_only_folder_harms_nothing() {
    hooks_and_readers_work_and_writes_fail(READ_ONLY, "Read-only file system");
}

#[test]
#[ignore = "needs unshare and mount namespaces"]
fn a_full_disk_harms_nothing() {
    hooks_and_readers_work_and_writes_fail(FULL, "No space left");
}
