//! Asks `git log` for some fields of each commit, and reads its answer.

/// The options overrule settings that would change what is printed. Without renames no file is
/// read, which a partial clone would have to fetch.
pub const COMMAND: &[&str] = &[
    "log",
    "-z",
    "--root",
    "--no-renames",
    "--no-show-signature",
    "--no-color",
    "--encoding=UTF-8",
];

/// Starts each commit, since no path in git starts so.
const MARK: char = '/';

/// The option that asks for these placeholders, such as `%H`.
pub fn format(fields: &[&str]) -> String {
    format!("--format={MARK}{}", fields.join("%x00"))
}

/// Each commit's fields, and what `--name-only` or `--raw` listed after them.
pub fn parse<const N: usize>(log: &str) -> impl Iterator<Item = ([&str; N], Vec<&str>)> {
    let mut items = log.split('\0').peekable();
    std::iter::from_fn(move || {
        let mut fields = [items.next()?.strip_prefix(MARK)?; N];
        for field in &mut fields[1..] {
            *field = items.next()?;
        }
        let listed = std::iter::from_fn(|| items.next_if(|item| !item.starts_with(MARK)));
        let listed = listed.map(|item| item.trim_start_matches('\n'));
        Some((fields, listed.filter(|item| !item.is_empty()).collect()))
    })
}
