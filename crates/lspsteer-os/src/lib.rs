//! All that lspsteer asks of the system: processes that never outlive it, sockets, locks, links, permissions,
//! file stamps and the spelling of paths. No other crate of the product has system-specific code.
//!
//! `unix` and `windows` have the same items, and the first documents them. The other modules serve both.

mod child;
mod command;
mod files;
mod measure;
mod paths;
mod stamp;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use child::{Output, Pipes, output};
pub use command::{Command, find_program, join_path_list, split_path_list};
pub use files::{FolderIdentity, are_one_file, folder_identity, is_same_file, persist, remove};
pub use measure::{machine_memory_bytes, own_resident_bytes, tree_cpu_time, tree_resident_bytes};
pub use paths::{
    IGNORES_CASE, RealPath, comparable, from_top, on_disk, real_path, replace_folder, spellings, top_of,
    with_slashes,
};
pub use stamp::FileStamp;
pub use system::child::{Child, output_within};
pub use system::detach::{build_identity, own_command, release_output, start_detached};
pub use system::files::{
    append_private, check_not_held, flush, link, open_lock, rename, temporary_file, touch,
};
pub use system::names::{
    HOME_VARIABLE, NODE_PLATFORM, SYSTEM_VARIABLES, local_text, native, split_command, variable_name,
};
pub use system::permissions::{
    copy_owner_and_permissions, create_private_folder, is_open_to_everyone, is_owned_like, is_private_folder,
    make_executable,
};
pub use system::process::{OtherProcess, interruption, lower_priority, turn_core_dumps_off};
pub use system::programs::{program_at, real_program};
pub use system::socket::{
    Socket, SocketListener, connect_server, connect_socket, peer_process, shared_socket_folder,
};
pub use system::stamp::{OpenFolder, file_stamp, link_stamp};
#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;
