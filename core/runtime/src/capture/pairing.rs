//! Decides which recorded turn an event or a transcript's turn is. Hooks repeat, go missing and
//! overlap with imports, and many agents give a turn no id, so this is where doubles are prevented.

use ctx_knowledge::journal::Recorded;

/// Whether a prompt is the last turn once more.
pub fn repeats(last: &Recorded, prompt: &Recorded) -> bool {
    let same_event = match (&last.key, &prompt.key) {
        (Some(known), Some(sent)) => known == sent,
        _ => {
            last.open
                || (last.event_time.is_some()
                    && last.event_time == prompt.event_time
                    && last.assistant.is_empty())
        }
    };
    same_event && last.user == prompt.user
}

/// The turn that an event belongs to, among the latest. `sent` holds what the event tells of it.
pub fn turn_of<'a>(latest: &'a [Recorded], sent: &Recorded) -> Option<&'a Recorded> {
    if let Some(keyed) = latest.iter().rfind(|turn| turn.key.is_some() && turn.key == sent.key) {
        return Some(keyed);
    }
    let last = latest.last()?;
    // Where hooks report prompts, an end without a new prompt can only be the last turn's.
    let is_running = last.open || (last.prompted && sent.key.is_none());
    let is_repeat = sent.key.is_none()
        && last.event_time == sent.event_time
        && last.user == sent.user
        && last.assistant == sent.assistant;
    let fits = sent.user.is_empty() || sent.user == last.user;
    ((is_running && fits) || is_repeat).then_some(last)
}

/// Pairs each turn of a transcript with a recorded one, if any is the same. The surest tests go
/// first, and equal words pair from the end, since hooks may have been wired halfway through.
pub fn pair(recorded: &[Recorded], read: &[&Recorded]) -> Vec<Option<usize>> {
    type Test = fn(&Recorded, &Recorded) -> bool;
    const KEY: Test = |known, read| known.key.is_some() && known.key == read.key;
    const PROMPT: Test = |known, read| known.user == read.user;
    const ANSWER: Test =
        |known, read| !read.assistant.is_empty() && known.assistant.ends_with(&read.assistant);
    // A turn from another store of the same conversation has its own time to go by.
    const NEAR: Test =
        |known, read| known.fingerprint.is_none() || known.at.abs_diff(read.at) <= 60;
    const TESTS: [Test; 5] = [
        |known, read| KEY(known, read) && PROMPT(known, read),
        |known, read| KEY(known, read) && known.fingerprint.is_none(),
        |known, read| PROMPT(known, read) && ANSWER(known, read),
        |known, read| PROMPT(known, read) && NEAR(known, read),
        |known, read| known.user.is_empty() && ANSWER(known, read),
    ];
    let mut free: Vec<usize> = (0..recorded.len()).collect();
    let mut pairs = vec![None; read.len()];
    for test in TESTS {
        for (pair, turn) in pairs.iter_mut().zip(read).rev().filter(|(pair, _)| pair.is_none()) {
            let found = free.iter().rposition(|index| test(&recorded[*index], turn));
            *pair = found.map(|place| free.remove(place));
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turn(user: &str, assistant: &str) -> Recorded {
        Recorded { user: user.into(), assistant: assistant.into(), ..Recorded::default() }
    }

    #[test]
    fn equal_prompts_are_told_apart_by_their_answers() {
        let read = [turn("go on", "one"), turn("go on", "two"), turn("go on", "three")];
        let recorded = [turn("go on", "one"), turn("go on", "")];
        assert_eq!(pair(&recorded, &read.each_ref()), [Some(0), None, Some(1)]);
    }

    #[test]
    fn a_key_counts_more_than_words() {
        let keyed =
            |key: &str, user: &str| Recorded { key: Some(key.into()), ..turn(user, "done") };
        let read = [keyed("a", "look at [image]"), keyed("b", "look at")];
        assert_eq!(pair(&[keyed("a", "look at")], &read.each_ref()), [Some(0), None]);
    }

    #[test]
    fn the_same_words_after_an_answer_are_a_new_turn() {
        let (open, answered) = (Recorded { open: true, ..turn("yes", "") }, turn("yes", "done"));
        assert!(repeats(&open, &turn("yes", "")));
        assert!(!repeats(&answered, &turn("yes", "")));
    }
}
