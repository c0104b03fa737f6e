//! Pyright only logs what is wrong with its config, as a server and as a command. These make errors of that.

use lspsteer_core::{Lines, Position};

/// How its messages about the config start.
pub(super) const LOG_OPENING: &str = "Config ";
pub(super) const NO_SOURCES: &str = "No source files found: `include` and `exclude` leave nothing to check.";

/// Where the config first has the key that the message quotes.
pub(super) fn position_in(config: &str, message: &str) -> Position {
    let key = message.split('"').nth(1).unwrap_or("include");
    config.find(key).map_or(Position::START, |offset| Lines::new(config).position(offset))
}
