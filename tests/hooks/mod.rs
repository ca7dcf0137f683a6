//! What a hook understands and answers.

mod bad_input;
mod dialects;
