//! Settings, trust records and private folders for lspsteer.

mod checker;
mod environment;
mod file;
mod folders;
mod load;
mod settings;
mod trust;
mod variables;
pub mod wired;

pub use checker::{CheckerSettings, ColumnUnit, OutputFormat};
pub use environment::Environment;
pub use folders::{Folders, sha256, short_hash, write_private};
pub use load::{Loaded, Origin, PROJECT_FILE, Value, load};
pub use settings::{
    GeneratorSettings, LanguageSettings, Limits, LinterMode, ServerSettings, Settings, StopMode, Timeouts,
    ToolSet,
};
pub use trust::{revoke_trust, trust};
