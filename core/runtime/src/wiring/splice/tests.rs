use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::*;

fn server() -> (Vec<Step>, Value) {
    (keys(["servers", "contexo"]), json!({"command": "ctx", "args": ["mcp"]}))
}

fn hook(document: &Document) -> (Vec<Step>, Value) {
    let mut path = keys(["hooks", "Stop"]);
    path.push(Step::Index(document.get(&path).and_then(Value::as_array).map_or(0, Vec::len)));
    (path, json!({"hooks": [{"command": "a && \"b\" # c", "timeout": 10}]}))
}

fn wired(format: Format, text: &str) -> Result<String, Problem> {
    let mut document = Document::parse(format, text.to_owned())?;
    let (path, value) = server();
    document.insert(&path, &value).map(|()| document.text)
}

/// Wires a server and a hook, and takes them out again in either order.
fn round_trip(format: Format, before: &str, server_first: bool) {
    let mut document = Document::parse(format, before.to_owned()).expect(before);
    let was_blank = document.is_blank();
    let mut entries = [server(), hook(&document)];
    let mut were_empty = Vec::new();
    for (path, value) in &entries {
        were_empty.extend(document.empty_container_on(path));
        document.insert(path, value).expect(before);
        assert_eq!(document.get(path), Some(value));
    }
    let mut after = document.text.chars();
    assert!(
        before.chars().all(|old| after.any(|new| new == old)),
        "not only inserted: {}",
        document.text
    );
    if !server_first {
        entries.reverse();
    }
    for (path, _) in &entries {
        document.remove(path).expect(before);
        document.prune(path, &were_empty);
    }
    let undone = if was_blank { document.without_root().expect(before) } else { document.text };
    assert_eq!(undone, before);
}

#[test]
fn json_follows_the_layout_of_the_file() {
    let tabs = "{\r\n\t\"servers\": {\r\n\t\t\"db\": 1 // replica\r\n\t}\r\n}";
    let expected = "{\r\n\t\"servers\": {\r\n\t\t\"db\": 1, // replica\r\n\t\t\"contexo\": {\r\n\t\t\t\
        \"command\": \"ctx\",\r\n\t\t\t\"args\": [\"mcp\"]\r\n\t\t}\r\n\t}\r\n}";
    assert_eq!(wired(Format::Json, tabs).unwrap(), expected);
    let one_line = r#"{"servers":{"contexo": {"command": "ctx", "args": ["mcp"]}}}"#;
    assert_eq!(wired(Format::Json, r#"{"servers":{}}"#).unwrap(), one_line);
}

#[test]
fn toml_and_yaml_read_as_a_person_would_write_them() {
    let toml = "a = 1\n\n[servers.contexo]\ncommand = \"ctx\"\nargs = [\"mcp\"]\n";
    assert_eq!(wired(Format::Toml, "a = 1\n").unwrap(), toml);
    let yaml =
        "servers:\n    db: 1 # x\n    contexo:\n      command: ctx\n      args: [mcp]\nz: 2\n";
    assert_eq!(wired(Format::Yaml, "servers:\n    db: 1 # x\nz: 2\n").unwrap(), yaml);
}

#[test]
fn unusual_layouts_come_back_byte_for_byte() {
    let json5 = [
        "",
        " \n",
        "// only\n",
        "/* only */",
        "{a: 0x1F, 'servers': {b: .5, c: Infinity,},}",
        "{servers: {a: 1}, servers: {}}",
        "{ a: 1\n, b: 2\n}",
    ];
    let toml = [
        "",
        "\n",
        "# only",
        "[servers]\n",
        "[servers] # none yet\n[other]\n",
        "servers = {}\nhooks = { Stop = [] }",
        "servers = { db.command = \"x\" }\n",
        "servers.db.command = \"x\"\n",
        "[\"servers\".'d b']\nx = \"\"\"\n[y]\n\"\"\"",
        "[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ncommand = 'x'\n\n[z]\n",
        "[hooks]\nStop = [\n  { a = 1 }, # mine\n]\n",
    ];
    let yaml = [
        "",
        "# only",
        "---\n",
        "{}",
        "servers:\n",
        "servers: # none yet\nhooks:\n  Stop:\nz: 1",
        "servers: {}\nhooks: {Stop: []}\n",
        "servers: {db: {a: b}, }\n",
        "servers:\n  db:\n    note: |\n      text\n\n# about z\nz: 1\n",
        "a: |\n  text",
        "servers:\n  db: |+\n    kept\n\nz: 1\n",
        "hooks:\n  Stop:\n  - command: x\n  -   y\n",
        "a: 1\n...\n",
        "é: 'ü' # x\nservers:\n  db: \"a\n    b\"\n",
        "base: &b {x: 1}\nservers:\n  <<: *b\n  db: *b\n",
        "servers:\n  db:\n  other: !secret x\n",
        "servers: {\n  a: 1 # x\n}\n",
    ];
    for (format, texts) in
        [(Format::Json5, &json5[..]), (Format::Toml, &toml), (Format::Yaml, &yaml)]
    {
        for text in texts {
            round_trip(format, text, true);
            round_trip(format, &text.replace('\n', "\r\n"), false);
        }
    }
}

#[test]
fn what_cannot_take_an_entry_is_refused_with_its_line() {
    let deep = format!("a: {}{}", "[".repeat(200), "]".repeat(200));
    let cases = [
        (Format::Json, "{\n\"a\": 1\n\"b\": 2}", 2),
        (Format::Json, "{\n\"servers\": null}", 2),
        (Format::Json, "{\n'a': 1}", 2),
        (Format::Json, "[]", 1),
        (Format::Toml, "a = 1\na = 2\n", 2),
        (Format::Toml, "a = 1\n[[servers]]\n", 2),
        (Format::Yaml, "a: 1\nservers: ~\n", 2),
        (Format::Yaml, "a: &a {}\nservers: *a\n", 2),
        (Format::Yaml, "a: &a {servers: {x: 1}}\n<<: *a\n", 1),
        (Format::Yaml, "a: 1\n---\nb: 2\n", 3),
        (Format::Yaml, &deep, 1),
    ];
    for (format, text, line) in cases {
        assert_eq!(wired(format, text).map_err(|problem| problem.line), Err(line), "{text}");
    }
}

/// Brackets around any of `members`, with white space and comments wherever JSONC allows them.
fn bracketed(
    brackets: [char; 2],
    members: impl Strategy<Value = Vec<String>>,
) -> impl Strategy<Value = String> {
    let gap = select(
        &["", "", " ", "\n", "\n  ", "\n\n\t", " \n", " // a, }\n", "/* \"b\" */", "\n// c\n"][..],
    );
    (members, prop::collection::vec(gap, 9), any::<bool>()).prop_map(
        move |(members, gaps, trailing)| {
            let mut text = brackets[0].to_string();
            for (index, member) in members.iter().enumerate() {
                let comma = if trailing || index + 1 < members.len() { "," } else { "" };
                text += &[gaps[2 * index], member, gaps[2 * index + 1], comma].concat();
            }
            format!("{text}{}{}", gaps[8], brackets[1])
        },
    )
}

fn any_jsonc() -> impl Strategy<Value = String> {
    let some = |members: &[&str]| {
        prop::sample::subsequence(
            members.iter().map(|member| (*member).to_owned()).collect::<Vec<_>>(),
            0..=2,
        )
    };
    let servers = bracketed(['{', '}'], some(&[r#""db": {"url": "a//b"}"#, r#""é":[1, 2]"#]));
    let hooks = bracketed(['[', ']'], some(&["{}", r#"{"command": "x, y"}"#]));
    let members = (servers, hooks).prop_flat_map(|(servers, hooks)| {
        let all = vec![
            format!("\"servers\": {servers}"),
            format!("\"hooks\": {{\"Stop\": {hooks}}}"),
            "\"z\": 1e3".into(),
        ];
        prop::sample::subsequence(all, 0..=3).prop_shuffle()
    });
    bracketed(['{', '}'], members)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(1000) })]

    #[test]
    fn any_jsonc_layout_comes_back(text in any_jsonc(), crlf: bool, server_first: bool) {
        round_trip(Format::Json, &text.replace('\n', if crlf { "\r\n" } else { "\n" }), server_first);
    }

    #[test]
    fn noise_is_wired_or_refused_without_a_panic(
        pieces in prop::collection::vec(select(&["servers", ":", " ", "\n", "{", "}", "[", "]", "-", "é", "#", ",", "=", "|", "?", "&a", "\"", "."][..]), 0..12),
    ) {
        for format in [Format::Json5, Format::Toml, Format::Yaml] {
            if let Ok(text) = wired(format, &pieces.concat()) {
                let (path, value) = server();
                prop_assert_eq!(Document::parse(format, text).unwrap().get(&path).cloned(), Some(value));
            }
        }
    }
}
