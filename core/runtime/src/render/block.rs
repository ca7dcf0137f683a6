//! A marked block of ours inside someone's file, which comes off again byte for byte.
//!
//! No receipt is needed, so a teammate can remove it too. A blank line before the block says that
//! the file was there first, and a block without a last newline says that the file had none.

use std::ops::Range;

use ctx_base::{Code, Error, Result, text};

#[derive(Clone, Debug)]
pub struct Markers {
    begin: String,
    end: String,
}

struct Block {
    /// With both marker lines.
    whole: Range<usize>,
    body: Range<usize>,
}

impl Markers {
    pub fn markdown() -> Self {
        Self { begin: "<!-- contexo:begin -->".into(), end: "<!-- contexo:end -->".into() }
    }

    /// For files whose comments start with `#`. The label tells blocks in one file apart.
    pub fn comment(label: &str) -> Self {
        Self { begin: format!("# contexo:begin {label}"), end: format!("# contexo:end {label}") }
    }

    /// What stands between the markers, with the line of the first. `None` without a block.
    pub fn body(&self, text: &str) -> Result<Option<(usize, String)>> {
        let blocks = self.find(text)?;
        let body: String = blocks.iter().map(|block| &text[block.body.clone()]).collect();
        let line = blocks.first().map(|block| text::line_of(text, block.whole.start));
        Ok(line.map(|line| (line, text::with_lf(&body).into_owned())))
    }

    /// A new file: its header, then the block.
    pub fn create(&self, header: &str, body: &str) -> String {
        format!("{header}{}\n{body}{}\n", self.begin, self.end)
    }

    /// Gives the block a new body. A text without one gets it at `at`, the start of a line or the
    /// end of the text.
    pub fn put(&self, text: &str, body: &str, at: usize) -> Result<String> {
        let blocks = self.find(text)?;
        if let Some((first, repeated)) = blocks.split_first() {
            let mut text = cut_all(text, repeated);
            let body = body.replace('\n', newline_of(&text[first.whole.clone()]));
            text.replace_range(first.body.clone(), &body);
            return Ok(text);
        }
        let newline = newline_of(text);
        let (head, tail) = text.split_at(at);
        let block = self.create("\n", body);
        let open_ended = !head.is_empty() && !head.ends_with('\n');
        let block = if open_ended { format!("\n{}", block.trim_end()) } else { block };
        Ok(format!("{head}{}{tail}", block.replace('\n', newline)))
    }

    pub fn remove(&self, text: &str) -> Result<String> {
        Ok(cut_all(text, &self.find(text)?))
    }

    /// Whether the text is what [`Self::create`] made, and nobody added to it.
    pub fn is_all_ours(&self, text: &str, header: &str) -> bool {
        let blocks = self.find(text).unwrap_or_default();
        blocks.first().is_some_and(|first| text::with_lf(&text[..first.whole.start]) == header)
            && cut_all(text, &blocks).len() == blocks[0].whole.start
    }

    fn find(&self, text: &str) -> Result<Vec<Block>> {
        let examples = fenced_code(text);
        let unpaired = |offset: usize, problem: &str| {
            let line = text::line_of(text, offset);
            Error::new(Code::Conflict, format!("line {line}: {problem}; fix the markers by hand"))
        };
        let mut blocks = Vec::new();
        let mut open: Option<Range<usize>> = None;
        for line in lines(text) {
            let content = text[line.clone()].trim_end();
            let is_marker = content == self.begin || content == self.end;
            if !is_marker || text::is_within(&examples, line.start) {
                continue;
            }
            match (open.take(), content == self.begin) {
                (None, true) => open = Some(line),
                (Some(begin), false) => {
                    blocks
                        .push(Block { whole: begin.start..line.end, body: begin.end..line.start });
                }
                (Some(begin), true) => {
                    return Err(unpaired(begin.start, "this block has no end marker"));
                }
                (None, false) => {
                    return Err(unpaired(line.start, "this block has no start marker"));
                }
            }
        }
        open.map_or(Ok(blocks), |begin| Err(unpaired(begin.start, "this block has no end marker")))
    }
}

fn cut_all(text: &str, blocks: &[Block]) -> String {
    let (mut rest, mut copied_to) = (String::new(), 0);
    for Block { whole, .. } in blocks {
        let block = &text[whole.clone()];
        let newline = newline_of(block);
        let mut head = &text[..whole.start];
        let before_blank = head.strip_suffix(newline);
        if let Some(before) =
            before_blank.filter(|before| before.is_empty() || before.ends_with('\n'))
        {
            head = before;
        }
        if !block.ends_with('\n') {
            head = head.strip_suffix(newline).unwrap_or(head);
        }
        rest.push_str(head.get(copied_to..).unwrap_or_default());
        copied_to = whole.end;
    }
    rest + &text[copied_to..]
}

fn newline_of(text: &str) -> &'static str {
    if text::line_ending(text) == "\r\n" { "\r\n" } else { "\n" }
}

fn lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.split_inclusive('\n').scan(0, |start, line| {
        let range = *start..*start + line.len();
        *start = range.end;
        Some(range)
    })
}

/// Fences that are closed. One left open would otherwise swallow a block appended after it.
fn fenced_code(text: &str) -> Vec<Range<usize>> {
    let mut fenced = Vec::new();
    let mut open: Option<(usize, &str)> = None;
    for line in lines(text) {
        let content = text[line.clone()].trim();
        let fence = &content[..content.len() - content.trim_start_matches(['`', '~']).len()];
        match open {
            None if fence.len() >= 3 && !content[fence.len()..].contains('`') => {
                open = Some((line.start, fence));
            }
            Some((start, opening)) if fence == content && fence.starts_with(opening) => {
                fenced.push(start..line.end);
                open = None;
            }
            _ => {}
        }
    }
    fenced
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_block_comes_off_byte_for_byte(original in "(a|é| |\n|\r\n|\r|```\n){0,8}") {
            let markers = Markers::markdown();
            let once = markers.put(&original, "one\n", original.len()).unwrap();
            let twice = markers.put(&once, "two\nlines\n", once.len()).unwrap();
            prop_assert_eq!(markers.body(&twice).unwrap().unwrap().1, "two\nlines\n");
            prop_assert!(!markers.is_all_ours(&twice, ""));
            prop_assert_eq!(markers.remove(&twice).unwrap(), original);
        }
    }

    #[test]
    fn a_created_file_is_ours_until_someone_adds_to_it() {
        let markers = Markers::comment("hook");
        let created = markers.create("#!/bin/sh\n", "true\n");
        assert!(markers.is_all_ours(&created, "#!/bin/sh\n"));
        assert!(!markers.is_all_ours(&format!("{created}make\n"), "#!/bin/sh\n"));
    }

    #[test]
    fn markers_in_an_example_are_not_a_block() {
        let text = format!("```\n{}```\n", Markers::markdown().create("", "example\n"));
        assert_eq!(Markers::markdown().body(&text).unwrap(), None);
    }

    #[test]
    fn a_lone_marker_is_named_with_its_line() {
        let error = Markers::markdown().remove("a\n<!-- contexo:begin -->\nmine\n").unwrap_err();
        assert!(error.message.starts_with("line 2"));
    }
}
