//! Seeded fuzzing of real samples. `PROPTEST_CASES=5000 cargo test` runs more cases. Config edits,
//! front matter, merges, shell commands and graph paths have theirs beside their other tests.

use std::fs;
use std::path::PathBuf;
use std::process::{ExitStatus, Output};

use ctx_knowledge::config::Config;
use ctx_knowledge::history::{Change, diff, merge};
use ctx_knowledge::page::{Page, sections};
use ctx_plugin_api::Manifest;
use ctx_plugin_api::protocol::Request;
use ctx_plugin_api::transcript::Reading;
use ctx_plugin_host::conversation::{Batches, ReadError};
use ctx_plugin_host::program;
use ctx_runtime::hook_log;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::Value;

use super::*;
use crate::support::{files_below, repo_file, seeded};

/// What a torn write or a newer agent does to JSON.
#[derive(Clone, Debug)]
enum Mangle {
    Value(Index, Value),
    Byte(Index, u8),
    Cut(Index),
}

fn mangles() -> impl Strategy<Value = Vec<Mangle>> {
    let odd = json!([null, true, -1, 0, 1, u64::MAX, i64::MAX, i64::MIN, 1e300, "", "é\u{0}<😀", "../..",
        "/", "<team-notes>", "*** Add File: ", [], [[]], [null, 4_000_000_000_u64], {}, {"type": "text"}]);
    let odd = select(odd.as_array().unwrap().clone());
    let one = prop_oneof![
        12 => (any::<Index>(), odd).prop_map(|(at, value)| Mangle::Value(at, value)),
        1 => any::<(Index, u8)>().prop_map(|(at, byte)| Mangle::Byte(at, byte)),
        1 => any::<Index>().prop_map(Mangle::Cut),
    ];
    prop::collection::vec(one, 1..5)
}

fn pointers(value: &Value, own: String) -> Vec<String> {
    let inner: Vec<(String, &Value)> = match value {
        Value::Array(items) => (0..).map(|at: usize| at.to_string()).zip(items).collect(),
        Value::Object(keys) => {
            let escaped = keys.keys().map(|key| key.replace('~', "~0").replace('/', "~1"));
            escaped.zip(keys.values()).collect()
        }
        _ => Vec::new(),
    };
    let below = inner.into_iter().flat_map(|(step, item)| pointers(item, format!("{own}/{step}")));
    below.chain([own.clone()]).collect()
}

/// `sample` is one JSON document, or JSON lines.
fn mangled(sample: &str, mangles: &[Mangle]) -> Vec<u8> {
    let records = serde_json::Deserializer::from_str(sample).into_iter::<Value>();
    let mut records: Vec<Value> = records.map_while(Result::ok).collect();
    for mangle in mangles {
        if let Mangle::Value(at, value) = mangle {
            let record = at.get_mut(&mut records);
            let places = pointers(record, String::new());
            // Another index, or a late record would be changed only in its late fields.
            let place = &places[at.index(1 << 20) % places.len()];
            *record.pointer_mut(place).unwrap() = value.clone();
        }
    }
    let mut bytes: Vec<u8> =
        records.iter().flat_map(|record| format!("{record}\n").into_bytes()).collect();
    for mangle in mangles {
        match mangle {
            Mangle::Byte(at, byte) => *at.get_mut(&mut bytes) = *byte,
            Mangle::Cut(at) => bytes.truncate(at.index(bytes.len()) + 1),
            Mangle::Value(..) => {}
        }
    }
    bytes
}

fn fixtures(adapter: &str) -> Vec<PathBuf> {
    let folder = repo_file(&format!("adapters/{adapter}/fixtures"));
    if folder.is_dir() { files_below(&folder) } else { Vec::new() }
}

#[test]
fn a_mangled_transcript_is_read_to_its_end_or_refused() {
    let scratch = tempfile::tempdir().unwrap();
    let mut samples = Vec::new();
    for adapter in ctx_adapters::ALL {
        let manifest: Manifest = serde_json::from_str(adapter.manifest).unwrap();
        for file in fixtures(adapter.id) {
            if file.with_added_extension("turns.json").exists() {
                samples.push((adapter.reader.unwrap(), manifest.wording.clone(), file));
            }
        }
    }
    proptest!(seeded(600), |(which in 0..samples.len(), how in mangles(), position in prop_oneof![Just(0), 0..9000_u64])| {
        let (reader, wording, file) = &samples[which];
        let path = scratch.path().join(file.file_name().unwrap());
        fs::write(&path, mangled(&fs::read_to_string(file).unwrap(), &how)).unwrap();
        let read = |reading: &Reading| reader(reading).map_err(|error| ReadError::BadFile(error.to_string()));
        let turns = |budget| {
            let reading = Reading { path: path.clone(), position, budget, within: Vec::new() };
            let batches: Result<Vec<_>, _> = Batches::new(&read, wording, reading).collect();
            let turns = batches.map_err(|error| error.to_string())?.into_iter().flat_map(|batch| batch.turns);
            Ok::<Vec<_>, String>(turns.map(|turn| turn.user).collect())
        };
        prop_assert_eq!(turns(1), turns(u64::MAX), "{}", file.display());
    });
}

#[test]
fn a_mangled_payload_never_harms_the_agent() {
    let ana = at_work();
    let project = ana.project();
    let mut samples = Vec::new();
    for adapter in ctx_adapters::ALL {
        if fixtures(adapter.id).iter().any(|file| file.ends_with("hooks.jsonl")) {
            for line in crate::support::hooks::fixture(&ana, adapter.id, "hooks.jsonl").lines() {
                samples.push((adapter.id, serde_json::from_str::<Value>(line).unwrap()));
            }
        }
    }
    proptest!(ProptestConfig { max_shrink_iters: 20, ..seeded(120) }, |(which in 0..samples.len(), how in mangles())| {
        let (adapter, sample) = &samples[which];
        let arguments = ["hooks", "run", adapter, sample["event"].as_str().unwrap()];
        let said = reply(&ana.ctx_with_input(&arguments, mangled(&sample["payload"].to_string(), &how)));
        prop_assert!(said.is_empty() || serde_json::from_str::<Value>(&said).is_ok(), "{}", said);
        let last = hook_log::failures(&project).pop().map(|failure| failure.message).unwrap_or_default();
        prop_assert!(!last.contains("crashed") && !last.contains("database"), "{}", last);
    });
    ana.json(&["capture", "show"]);
    ana.json(&["search", "checks"]);
}

#[test]
fn a_config_edit_changes_its_key_alone() {
    let ana = World::new().member("ana");
    let project = ana.project();
    let gap = r"( |\r?\n|\t|/\* é \*/|// note\n){0,3}";
    proptest!(seeded(60), |(gaps in [gap; 5], comma in ",?", id in r"(\PC|[\x00-\x1f\x22\\]){0,8}")| {
        let [a, b, c, d, e] = &gaps;
        let before = format!(r#"{a}{{{b}"version":{c}1{comma}{d}}}{e}"#);
        ana.write(".contexo/config.json", &before);
        Config::set(&project, "repo_id", &id).unwrap();
        let after = ana.read(".contexo/config.json");
        let value: Value = ctx_base::files::read_json(&ana.path(".contexo/config.json")).unwrap();
        prop_assert_eq!(value, json!({"version": 1, "repo_id": id}), "{}", after);
        for comment in ["/* é */", "// note"] {
            prop_assert_eq!(before.matches(comment).count(), after.matches(comment).count());
        }
    });
}

#[test]
fn a_heading_after_a_lone_carriage_return_starts_its_own_section() {
    let ranges: Vec<_> = sections("a\n- \r# b").into_iter().map(|section| section.range).collect();
    assert_eq!(ranges, [0..5, 5..8]);
}

const MARKDOWN: &str =
    r"(#{1,3} [aé]?|\n|\n\n|\r|\t|  |===|---|```|> |- |<div>|\[a\]: b|\[\[a\]\]|k: v|é|\\){0,24}";
const RESPONSE: &str = r#"{"protocol":1,"error":null,"result":{"session":"s","folder":"/a","next":9,
    "turns":[{"id":"1","key":"k","at":1,"user":"private","assistant":"private","files":["f"],"working":false}]}}"#;
const REQUEST: &str = r#"{"protocol":1,"method":"read","params":{"path":"/a","position":0,"budget":9,"within":["/"]}}"#;

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn sections_cover_any_body(body in MARKDOWN) {
        let found = sections(&body);
        let joined: String = found.iter().map(|section| &body[section.range.clone()]).collect();
        prop_assert_eq!(&joined, &body);
        for section in found {
            prop_assert!(body.get(section.content_start..section.range.end).is_some(), "{:?}", section);
        }
        if let Ok(page) = Page::parse(&"wiki/concepts/a.md".parse().unwrap(), body.as_bytes()) {
            prop_assert!(!page.lead().contains('\n') && !page.title.contains('\n'));
            page.page_links();
        }
    }

    #[test]
    fn a_change_on_one_side_merges_to_itself(base in MARKDOWN, changed in MARKDOWN) {
        prop_assert_eq!(merge(&base, &changed, &base).ok(), Some(changed.clone()));
        prop_assert_eq!(merge(&base, &base, &changed).ok(), Some(changed.clone()));
        prop_assert_eq!(diff(&base, &base).changed_sections().count(), 0);
        let added = diff("", &changed).sections;
        prop_assert!(added.iter().all(|section| section.status == Change::Added));
        let _ = merge(&base, &changed, &format!("{base}{changed}"));
    }

    #[test]
    fn a_mangled_message_of_the_plugin_protocol_is_read_or_refused_unquoted(how in mangles()) {
        let stdout = mangled(RESPONSE, &how);
        let output = Output { status: ExitStatus::default(), stdout, stderr: Vec::new() };
        if let Err(problem) = program::result(&output) {
            prop_assert!(!problem.to_string().contains("private"), "{}", problem);
        }
        if let Ok(request) = serde_json::from_slice::<Request>(&mangled(REQUEST, &how)) {
            let sent = program::request(request.call.clone()).unwrap();
            prop_assert_eq!(serde_json::from_slice::<Request>(&sent).unwrap().call, request.call);
        }
    }
}
