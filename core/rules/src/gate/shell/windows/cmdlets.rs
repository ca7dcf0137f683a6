//! The Unix command that does what a cmdlet or one of cmd's own commands does.

use super::tokens::{UNSET, Word};

#[derive(Clone, Copy, PartialEq)]
pub enum Cmdlet {
    Remove,
    Copy,
    Move,
    Rename,
    Write,
    Append,
    Tee,
    Clear,
    New,
    List,
    Download,
    Start,
    /// It takes paths as this program does.
    Like(&'static str),
    /// It takes texts as this program does.
    Prints(&'static str),
}

/// Each with the names that only Windows has, and those that a Unix shell has too.
const NAMES: [(Cmdlet, &str, &str); 19] = [
    (Cmdlet::Remove, "remove-item del erase rd delete", "rm rmdir ri"),
    (Cmdlet::Copy, "copy-item cpi copy xcopy robocopy", "cp"),
    (Cmdlet::Move, "move-item mi move", "mv"),
    (Cmdlet::Rename, "rename-item rni ren", "rename"),
    (Cmdlet::Write, "set-content out-file export-csv writealltext writealllines", ""),
    (Cmdlet::Append, "add-content appendalltext", "ac"),
    (Cmdlet::Tee, "tee-object", "tee"),
    (Cmdlet::Clear, "clear-content clc", ""),
    (Cmdlet::New, "new-item", "ni"),
    (Cmdlet::List, "get-childitem gci get-item", "dir ls gi"),
    (Cmdlet::Download, "invoke-webrequest iwr invoke-restmethod irm", ""),
    (Cmdlet::Start, "start-process saps", "start"),
    (Cmdlet::Like("mkdir"), "md", "mkdir"),
    (Cmdlet::Like("cd"), "set-location chdir", "cd sl"),
    (Cmdlet::Like("pushd"), "push-location", "pushd"),
    (Cmdlet::Like("popd"), "pop-location", "popd"),
    (Cmdlet::Like("cat"), "get-content", "cat gc type"),
    (Cmdlet::Prints("echo"), "write-output", "echo"),
    (Cmdlet::Prints("eval"), "invoke-expression", ""),
];
const SWITCHES: &str = "recurse force whatif append";
const WITH_VALUE: &str = "path literalpath filepath destination newname name value inputobject \
    itemtype type outfile argumentlist command uri encoding erroraction filter include exclude \
    workingdirectory";

impl Cmdlet {
    /// Also says whether only Windows has this name, which is in lower case.
    pub fn named(name: &str) -> Option<(Self, bool)> {
        let is_in = |names: &str| names.split_whitespace().any(|known| known == name);
        let found = NAMES.iter().find(|(_, own, shared)| is_in(own) || is_in(shared));
        found.map(|(cmdlet, own, _)| (*cmdlet, is_in(own)))
    }

    /// In bash's syntax. Each argument is a list of words.
    pub fn translate(self, arguments: &[Vec<Word>], is_piped: bool) -> String {
        let mut given = Arguments::read(arguments);
        let mut flags = given.unknown.join(" ");
        for (switch, flag) in [("recurse", "-r"), ("force", "-f"), ("whatif", "--dry-run")] {
            flags.extend([" ", if given.has(switch) { flag } else { "" }]);
        }
        let first = given.take("path literalpath filepath uri command");
        let paths = joined(&first, Word::as_path);
        let piped_paths = is_piped && first.is_empty();
        match self {
            Self::Remove if piped_paths => format!("xargs rm {flags}"),
            Self::Remove => format!("rm {flags} {paths} {}", given.rest()),
            Self::Copy | Self::Move => {
                let program = if self == Self::Copy { "cp" } else { "mv" };
                let to = joined(&given.take("destination"), Word::as_path);
                match piped_paths {
                    true => format!("xargs -I{{}} {program} {flags} {{}} {to}"),
                    false => format!("{program} {flags} {paths} {to} {}", given.rest()),
                }
            }
            Self::Rename => {
                let folder = paths.rsplit_once('/').map_or("'.", |(folder, _)| folder);
                let name = joined(&given.take("newname"), Word::as_path);
                format!("mv {flags} {paths} {folder}/'{name}")
            }
            _ if given.has("whatif") => ":".into(),
            Self::New if given.value("itemtype type").to_lowercase().contains("dir") => {
                format!("mkdir {}", given.with_name(paths))
            }
            Self::Write | Self::Append | Self::Tee | Self::Clear | Self::New => {
                let append = if self == Self::Append || given.has("append") { "-a" } else { "" };
                let lines = joined(&given.take("value inputobject"), |word| word.bash.clone());
                let paths = given.with_name(paths);
                match (lines.is_empty(), self) {
                    (true, _) if is_piped => format!("tee {append} {paths}"),
                    (true, Self::Write | Self::Append) => {
                        format!("echo {UNSET} | tee {append} {paths}")
                    }
                    _ => format!("printf '%s\\n' {lines} | tee {append} {paths}"),
                }
            }
            Self::List if paths.contains('*') => format!("ls {paths}"),
            Self::List if given.has("filter") || given.has("include") => {
                let name = joined(&given.take("filter include"), Word::as_path);
                format!("find {paths} -name {name}")
            }
            Self::List => format!("find {paths}"),
            Self::Download if given.has("outfile") => {
                format!("curl {paths} -o {}", joined(&given.take("outfile"), Word::as_path))
            }
            Self::Download => format!("curl {paths}"),
            Self::Start => {
                format!("eval {paths} {}", joined(&given.take("argumentlist"), Word::as_argument))
            }
            Self::Like(program) => format!("{program} {paths} {}", given.rest()),
            Self::Prints(program) => {
                format!("{program} {}", joined(&arguments.concat(), |word| word.bash.clone()))
            }
        }
    }
}

#[derive(Default)]
struct Arguments {
    named: Vec<(&'static str, Vec<Word>)>,
    positional: Vec<Vec<Word>>,
    /// Passed on as they are, as in `rm -rf`.
    unknown: Vec<String>,
}

impl Arguments {
    fn read(arguments: &[Vec<Word>]) -> Self {
        let (mut read, mut arguments) = (Self::default(), arguments.iter());
        while let Some(list) = arguments.next() {
            let typed = list[0].raw.to_lowercase();
            let name = typed.strip_prefix('-').and_then(|name| name.split(':').next());
            // PowerShell takes any start of a name.
            let among = |names: &'static str, shortest| {
                let name = name.filter(|name| name.len() >= shortest)?;
                names.split_whitespace().find(|known| known.starts_with(name))
            };
            match (typed.as_str(), among(SWITCHES, 1), among(WITH_VALUE, 3)) {
                _ if typed.ends_with(":$false") => {}
                ("/s" | "/e", ..) => read.named.push(("recurse", Vec::new())),
                ("/f" | "/q" | "/y", ..) => read.named.push(("force", Vec::new())),
                ("/a" | "/d" | "/i" | "/mir", ..) => {}
                (_, Some(switch), _) => read.named.push((switch, Vec::new())),
                (.., Some(name)) => {
                    read.named.extend(arguments.next().map(|it| (name, it.clone())))
                }
                ("-ea", ..) => drop(arguments.next()),
                _ if name.is_some_and(|name| name.len() > 3) => {}
                _ if name.is_some() => read.unknown.push(list[0].bash.clone()),
                _ => read.positional.push(list.clone()),
            }
        }
        read
    }

    fn has(&self, name: &str) -> bool {
        self.named.iter().any(|(given, _)| *given == name)
    }

    fn named(&self, names: &str) -> Option<&Vec<Word>> {
        let is_wanted = |name: &str| names.split(' ').any(|wanted| wanted == name);
        self.named.iter().find(|(name, _)| is_wanted(name)).map(|(_, value)| value)
    }

    fn value(&self, names: &str) -> String {
        self.named(names).map(|words| joined(words, Word::as_path)).unwrap_or_default()
    }

    /// The value under one of these names, or else the next one without a name.
    fn take(&mut self, names: &str) -> Vec<Word> {
        let named = self.named(names).cloned();
        let next = || (!self.positional.is_empty()).then(|| self.positional.remove(0));
        named.or_else(next).unwrap_or_default()
    }

    fn rest(&self) -> String {
        joined(&self.positional.concat(), Word::as_path)
    }

    /// With `-Name`, the path is that of the folder.
    fn with_name(&self, path: String) -> String {
        let parts = [path, self.value("name")].into_iter().filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join("/")
    }
}

fn joined(words: &[Word], spell: impl Fn(&Word) -> String) -> String {
    words.iter().map(spell).collect::<Vec<_>>().join(" ")
}
