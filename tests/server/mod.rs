//! The team server, its accounts, and both dashboards. Every server here is on loopback.

mod access;
mod browser;
mod dashboard;
mod harness;
mod load;
mod operating;
mod pushes;
mod sharing;
mod tending;
mod tokens;
mod ui;
