//! Settings, trust records and private folders for lspsteer.

mod environment;
mod folders;
mod load;
mod settings;

pub use environment::Environment;
pub use folders::{Folders, write_private};
pub use load::{Loaded, load};
pub use settings::{LanguageSettings, Limits, ServerSettings, Settings, StopMode, Timeouts, ToolSet};
