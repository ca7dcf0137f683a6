//! The handshake.

use crate::support::World;

#[test]
fn the_handshake_lists_contract_v1_in_its_order_and_then_repair() {
    let ana = World::new().newcomer("ana");
    let version = ana.json(&["version"]);
    assert_eq!(version["schema"], "ctx.version.v1");
    assert_eq!(version["contract_version"], 1);
    let capabilities: Vec<String> =
        serde_json::from_value(version["capabilities"].clone()).unwrap();
    assert_eq!(
        capabilities[..12].join(" "),
        "status.json status.offline show.base show.server show.sha pull.json push.json push.paths \
         push.distill_guard resolve errors.envelope repair"
    );
    assert!(["linux", "darwin", "windows"].contains(&version["os"].as_str().unwrap()));
    assert!(["amd64", "arm64"].contains(&version["arch"].as_str().unwrap()));
    assert_eq!(ana.ctx(&["version", "--short"]).ok(), concat!(env!("CARGO_PKG_VERSION"), "\n"));
}

#[test]
fn the_editor_extension_has_the_same_version() {
    let manifest = include_str!("../../plugins/editor/package.json");
    let manifest: serde_json::Value = serde_json::from_str(manifest).unwrap();
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
}
