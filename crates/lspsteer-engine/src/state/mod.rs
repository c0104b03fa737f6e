//! What the engine keeps on disk. Every file has a format version and is replaced atomically.

pub(crate) mod baseline;
mod clean;
mod expiry;
mod files;
mod lease;
pub(crate) mod observations;
mod slot;

pub use self::clean::{Cleaned, clean, clean_all};
pub(crate) use self::expiry::{expire, trim_reports};
pub use self::files::log_file;
pub(crate) use self::files::{
    StateFolder, age, entries, file_name, load, save, seconds_since_epoch, unit_name,
};
pub(crate) use self::lease::Lease;
pub(crate) use self::slot::{SHADOW_FOLDER, Slot};
