//! Tells by its words whether a text states a decision or gives a reason. The words are English.

/// Each is matched anywhere in a text, so that "decid" finds all its forms.
const DECIDING: [&str; 20] = [
    "because",
    "instead",
    "never",
    "always",
    "must",
    "decid",
    "decision",
    "agreed",
    "settled",
    "rule",
    "policy",
    "on purpose",
    "deliberate",
    "intentional",
    "except",
    "from now on",
    "actually",
    "don't",
    "do not",
    "go with",
];
/// These are common in any prose, but rare in a commit message that only says what was changed.
const ARGUING: [&str; 14] = [
    "not",
    "but",
    "so",
    "only",
    "since",
    "otherwise",
    "rather",
    "avoid",
    "avoids",
    "prevent",
    "should",
    "would",
    "cannot",
    "can't",
];
/// A message with this many such words fully argues its change.
const ENOUGH_WORDS: f32 = 3.5;
/// In any language, a longer message has more room for a reason. So many words count as one such
/// word, up to twice.
const WORDS_OF_ROOM: f32 = 60.0;

/// How many different words of decision a text in lower case has.
pub fn deciding_words(text: &str) -> usize {
    DECIDING.iter().filter(|word| text.contains(*word)).count()
}

/// From 0 for a commit message that only names a change, to 1 for one that argues for it.
pub fn of_commit(message: &str, words: u32) -> f32 {
    let message = message.to_lowercase();
    let all: Vec<_> = message.split(|c: char| !c.is_alphabetic() && c != '\'').collect();
    let arguing = ARGUING.iter().filter(|word| all.contains(word)).count();
    let room = (words as f32 / WORDS_OF_ROOM).min(2.0);
    (((deciding_words(&message) + arguing) as f32 + room) / ENOUGH_WORDS).min(1.0)
}
