//! The files that a few lines of Python or JavaScript plainly write, since agents often edit that way.
//!
//! A path counts only where it is spelled out, at the write or in a variable. What is computed is passed over.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

/// Strings and comments are matched too, so that code which they only mention is stepped over.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let text = r#"'[^'\\\n]*'|"[^"\\\n]*""#;
    let name = r"(?-u:\b[A-Za-z_]\w*\b)";
    let path = format!(r"(?:pathlib\.)?Path\((?:{text})\)");
    let file = format!("{path}|{text}|{name}");
    let alternatives = [
        format!(r#"(?-u:\b)open\( *({file}) *, *(?:mode *= *)?['"](?:[wax]|rb?\+)"#),
        format!(r"({path}|{name})\.(?:write_text|write_bytes|unlink)\("),
        format!(r"(?:write|append)File(?:Sync)?\( *({file}) *,"),
        format!(r"(?<name>{name}) *(?:= *(?<value>{path}|{text}) *(?:[;\n]|$)|=| in )"),
        r#"(?s:'''.*?'''|""".*?"""|`.*?`)|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*""#.into(),
        format!(r"(?:#|//).*|\.{name}\.(?:write_|unlink)"),
    ];
    Regex::new(&alternatives.join("|")).expect("the pattern is valid")
});

pub fn written_files(code: &str) -> Vec<&str> {
    // Most code writes nothing, and need not pay for the pattern.
    let may_write = ["open(", "write", "append", "unlink"].iter().any(|word| code.contains(word));
    if !may_write || code.contains("chdir(") {
        return Vec::new();
    }
    let (mut variables, mut files) = (HashMap::new(), Vec::new());
    for token in TOKEN.captures_iter(code) {
        if let Some(name) = token.name("name") {
            variables.insert(name.as_str(), token.name("value").map(|value| value.as_str()));
        } else if let Some(file) = token.iter().skip(1).flatten().next() {
            let spelled = variables.get(file.as_str()).copied().unwrap_or(Some(file.as_str()));
            files.extend(spelled.and_then(|spelled| spelled.split(['\'', '"']).nth(1)));
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_is_spelled_out_is_found() {
        for code in [
            "with open('a.sql', 'w') as f: f.write('x')",
            "p = \"a.sql\"\ns = open(p).read()\nopen(p, mode='a').write(s)",
            "import pathlib; p=pathlib.Path('a.sql'); p.write_text(p.read_text())",
            "Path('a.sql').unlink()",
            "const f = 'a.sql';\nrequire('fs').writeFileSync(f, '')",
            "fs.promises.writeFile('a.sql', '')",
        ] {
            assert_eq!(written_files(code), ["a.sql"], "{code}");
        }
    }

    #[test]
    fn reads_mentions_and_computed_paths_are_not() {
        for code in [
            "sys.stdout.write(open('a.sql', 'r').read())",
            "print(\"open('a.sql', 'w')\") # open('a.sql', 'w')",
            "s = '''\nPath('a.sql').write_text('')\n'''",
            "(tmp / 'a.sql').write_text('')",
            "p = 'a.sql' + '.bak'\nopen(p, 'w')",
            "p = Path('a.sql')\np = tmp / p.name\np.write_text('')",
            "p = Path('a.sql')\nfor p in others: p.unlink()",
            "p = Path('a.sql')\nself.p.write_text('')",
            "os.chdir('/tmp'); open('a.sql', 'w')",
        ] {
            assert!(written_files(code).is_empty(), "{code}");
        }
    }
}
