//! A unit's inputs are what its checker says that it read, wherever that lies.
//!
//! Those in the scan are files of a snapshot. The others are stamped at every scan, and a snapshot has one
//! version for all of a unit's.

mod records;
mod unit;
mod unscanned;

pub(crate) use self::records::{InputRecords, Reading};
pub(crate) use self::unit::UnitInputs;
