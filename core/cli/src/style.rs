//! Colours, marks and columns. `anstream` drops the colours off a terminal and under `NO_COLOR`.

use std::fmt::Display;
use std::sync::LazyLock;

use anstyle::{AnsiColor, Style};
use ctx_base::system;

static LIGHT: LazyLock<bool> = LazyLock::new(|| {
    std::env::var("CTX_THEME").is_ok_and(|theme| theme.eq_ignore_ascii_case("light"))
});
static ASCII: LazyLock<bool> = LazyLock::new(|| system::env_switch("CTX_ASCII") == Some(true));

fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

fn coloured(on_dark: AnsiColor, on_light: AnsiColor, text: impl Display) -> String {
    paint(if *LIGHT { on_light } else { on_dark }.on_default(), text)
}

pub fn bold(text: impl Display) -> String {
    paint(Style::new().bold(), text)
}

pub fn dim(text: impl Display) -> String {
    paint(Style::new().dimmed(), text)
}

/// For commands and names.
pub fn accent(text: impl Display) -> String {
    coloured(AnsiColor::BrightCyan, AnsiColor::Blue, text)
}

pub fn good(text: impl Display) -> String {
    coloured(AnsiColor::BrightGreen, AnsiColor::Green, text)
}

pub fn caution(text: impl Display) -> String {
    coloured(AnsiColor::BrightYellow, AnsiColor::Magenta, text)
}

pub fn bad(text: impl Display) -> String {
    coloured(AnsiColor::BrightRed, AnsiColor::Red, text)
}

pub fn strip(painted: &str) -> String {
    anstream::adapter::strip_str(painted).to_string()
}

fn mark(glyph: &'static str, ascii: &'static str) -> &'static str {
    if *ASCII { ascii } else { glyph }
}

/// `✔ text`
pub fn done(text: impl Display) -> String {
    format!("{} {text}", good(mark("✔", "+")))
}

/// `▲ text`
pub fn warning(text: impl Display) -> String {
    format!("{} {text}", caution(mark("▲", "!")))
}

/// `✖ text`
pub fn failed(text: impl Display) -> String {
    format!("{} {text}", bad(mark("✖", "x")))
}

/// `● text`
pub fn bullet(text: impl Display) -> String {
    format!("{} {text}", accent(mark("●", "*")))
}

pub fn spinner_frames() -> &'static str {
    mark("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ ", r"-\|/ ")
}

/// Lines with their cells in columns, indented by two. Cells may be painted.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let width = |cell: &str| dialoguer::console::measure_text_width(cell);
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| width(&row[column])).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, room)| format!("  {cell}{}", " ".repeat(room - width(cell))));
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}

/// For what a person is asked to allow: every character is shown, so that none can hide the others.
pub fn spelled_out(line: &str) -> String {
    let visible =
        |c: char| if "\"'\\".contains(c) { c.to_string() } else { c.escape_debug().to_string() };
    line.chars().map(visible).collect()
}

/// The text with a last newline, and no control character but our own colours: a pulled page
/// must not be able to hide words, move the terminal's caret, retitle it or write to the clipboard.
pub fn as_safe_lines(text: &str) -> String {
    let starts_colour = |rest: &str| {
        let parameters = rest.strip_prefix("\u{1b}[");
        let is_ours = |code: &str| matches!(code.parse(), Ok(0..=2 | 31..=36 | 91..=96_u8));
        parameters.is_some_and(|rest| {
            let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
            after.starts_with('m') && is_ours(&rest[..rest.len() - after.len()])
        })
    };
    let is_safe = |(offset, c): &(usize, char)| {
        !c.is_control() || matches!(c, '\n' | '\t') || starts_colour(&text[*offset..])
    };
    let mut safe: String = text.char_indices().filter(is_safe).map(|(_, c)| c).collect();
    if !safe.is_empty() && !safe.ends_with('\n') {
        safe.push('\n');
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_colours_pass() {
        let ours = [bold("a"), dim("a"), accent("a"), good("a"), caution("a"), bad("a")].concat();
        assert_eq!(as_safe_lines(&ours), ours + "\n");
        for hiding in ["\u{1b}[8m", "\u{1b}[30m", "\u{1b}[1;8m", "\u{1b}[2K"] {
            assert!(!as_safe_lines(hiding).contains('\u{1b}'));
        }
    }
}
