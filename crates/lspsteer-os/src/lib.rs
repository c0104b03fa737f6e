//! All that lspsteer asks of the system: processes that never outlive it, sockets, locks, links, permissions
//! and file stamps. No other crate of the product has system-specific code.
//!
//! Everything here is POSIX, or goes through `sysinfo`, so Linux and macOS share one code path.

mod child;
mod command;
mod detach;
mod files;
mod guard;
mod measure;
mod output;
mod permissions;
mod process;
mod socket;
mod stamp;

pub use child::{Child, Pipes};
pub use command::{Command, find_program, turn_core_dumps_off};
pub use detach::{LEAN_ALLOCATOR, build_identity, leave_parent, own_command, pipe_reader, release_output};
pub use files::{
    FolderIdentity, append_private, are_one_file, folder_identity, is_same_file, link, open_lock,
};
pub use measure::{machine_memory_bytes, own_resident_bytes, tree_cpu_time, tree_resident_bytes};
pub use output::{Output, output, output_within};
pub use permissions::{
    copy_owner_and_permissions, create_private_folder, is_executable, is_open_to_everyone, is_owned_like,
    is_private_folder, make_executable, ordinary_permissions, private_permissions,
};
pub use process::{OtherProcess, interruption, lower_priority};
pub use socket::{Socket, SocketListener, check_peer, connect_socket, peer_process, shared_socket_folder};
pub use stamp::{FileStamp, OpenFolder, file_stamp, link_stamp};
