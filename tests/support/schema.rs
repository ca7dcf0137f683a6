//! Holds every document that a test gets from `ctx` to the schema that `ctx schema` gives for it.

use std::collections::HashMap;
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use boon::{Compiler, SchemaIndex, Schemas};
use serde_json::Value;

type Compiled = HashMap<String, (Schemas, SchemaIndex)>;

static COMPILED: LazyLock<Mutex<Compiled>> = LazyLock::new(Mutex::default);

/// Why a document is not what its `schema` key says, if it is not.
pub fn violation(document: &Value) -> Option<String> {
    let name = document["schema"].as_str()?;
    let mut compiled = COMPILED.lock().unwrap();
    if !compiled.contains_key(name) {
        let empty = tempfile::tempdir().unwrap();
        let mut ctx = Command::new(env!("CARGO_BIN_EXE_ctx"));
        ctx.args(["schema", name]).env_clear().env("HOME", empty.path()).current_dir(&empty);
        let Ok(schema) = serde_json::from_slice(&ctx.output().unwrap().stdout) else {
            return Some(format!(
                "`ctx schema` lacks {name}: add it to the table in commands/mod.rs"
            ));
        };
        let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
        compiler.add_resource("urn:ctx:document", schema).unwrap();
        let index = compiler.compile("urn:ctx:document", &mut schemas).unwrap();
        compiled.insert(name.to_owned(), (schemas, index));
    }
    let (schemas, index) = &compiled[name];
    schemas.validate(document, *index).err().map(|error| format!("{error:#}"))
}

#[test]
fn a_wrong_or_unlisted_document_is_noticed() {
    assert_eq!(violation(&serde_json::json!({"schema": "ctx.schema.v1", "names": []})), None);
    assert!(violation(&serde_json::json!({"schema": "ctx.schema.v1", "names": 1})).is_some());
    assert!(violation(&serde_json::json!({"schema": "ctx.unlisted.v1"})).is_some());
}
