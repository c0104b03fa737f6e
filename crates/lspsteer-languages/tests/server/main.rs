//! The crate as the engine uses it: plan a snapshot, find a server, start it and observe.
#![cfg(test)]

mod bench;
mod discovery;
mod faults;
mod go_judge;
mod planning;
mod python_judges;
mod reach;
mod real;
mod tsc;
mod uninstallable;
