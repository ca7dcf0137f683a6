//! Adapters, built in and from outside the binary.

mod built_in;
mod external;
mod plugins;
