//! What a turn or a commit message is like, whatever the prompt: whether it gives reasons, and
//! whether it keeps to one subject. It is worked out once, when the record is indexed.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::words::{self, Form};

/// Words that are rare where a change is only described: those of an argument, which count once, and
/// those of a decision, which count twice.
static CUES: LazyLock<HashMap<&str, u8>> =
    LazyLock::new(|| words::by_line(include_str!("cue_words.txt")));
/// Nearly every English paragraph has one of these.
const ENGLISH: [&str; 10] = ["the", "to", "of", "and", "for", "with", "is", "that", "this", "it"];
/// The cues are English, so a text in another language is credited one for this many words.
const WORDS_PER_CUE: u32 = 10;
const QUESTION_WORDS: [&str; 10] =
    ["what", "why", "how", "is", "can", "does", "do", "where", "which", "explain"];
const MAX_CUES: u32 = 10;
const MAX_NAMES: usize = 15;
const MAX_TITLE_BYTES: usize = 80;
/// Both counts are full long before this.
const MAX_BYTES: usize = 8000;

/// Two bytes, since ranking reads the profile of every document.
#[derive(Clone, Copy, Debug, Default)]
pub struct Profile(pub [u8; 2]);

impl Profile {
    pub fn of(text: &str) -> Self {
        let text = &text[..text.floor_char_boundary(MAX_BYTES)];
        let first_line = text.trim_start().lines().next().unwrap_or_default();
        let (mut cues, mut names, mut is_english) =
            (HashMap::<_, &u8>::new(), HashSet::new(), false);
        let length = words::scan(text, |word| match word.form {
            Form::Word => {
                cues.extend(CUES.get_key_value(word.text));
                is_english = is_english || ENGLISH.contains(&word.text);
            }
            Form::Identifier if names.len() < MAX_NAMES && !words::has_digit(word.text) => {
                names.insert(word.text.to_owned());
            }
            _ => {}
        });
        let credited = if is_english { 0 } else { length / WORDS_PER_CUE };
        let cues = u32::from(cues.into_values().sum::<u8>()).max(credited).min(MAX_CUES) as u8;
        let mut asks = first_line.contains(['?', '？']);
        let title = &first_line[..first_line.floor_char_boundary(MAX_TITLE_BYTES)];
        let title_words = words::scan(title, |word| {
            asks |= word.position == 0 && QUESTION_WORDS.contains(&word.text);
        });
        Self([cues | (names.len() as u8) << 4, (title_words as u8) << 1 | u8::from(asks)])
    }

    /// How much it decides or argues, by its different words, from 0 to 10.
    pub fn cues(self) -> u8 {
        self.0[0] & 0xf
    }

    /// How many different identifiers it has.
    pub fn names(self) -> u8 {
        self.0[0] >> 4
    }

    /// The words of a commit's subject line, or of the start of a turn's request.
    pub fn title_words(self) -> u32 {
        u32::from(self.0[1] >> 1)
    }

    /// Whether it starts with a question.
    pub fn asks(self) -> bool {
        self.0[1] & 1 == 1
    }
}
