//! Owners and access lists.

use std::sync::LazyLock;
use std::{fs, io};

use camino::Utf8Path;
use windows_permissions::constants::{SeObjectType, SecurityInformation};
use windows_permissions::wrappers::{GetNamedSecurityInfo, SetNamedSecurityInfo};
use windows_permissions::{LocalBox, SecurityDescriptor};

/// The system, its administrators, and its installer.
const ADMINISTRATORS: [&str; 3] =
    ["S-1-5-18", "S-1-5-32-544", "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464"];

/// Only the first folder that it makes gets a list, which all below inherit.
pub fn create_private_folder(folder: &Utf8Path) -> io::Result<()> {
    let Some(first) = folder.ancestors().take_while(|above| !above.exists()).last() else {
        return fs::create_dir_all(folder);
    };
    fs::create_dir_all(first)?;
    let own: LocalBox<SecurityDescriptor> =
        format!("D:P(A;OICI;FA;;;{})(A;OICI;FA;;;SY)", user_id()?).parse()?;
    set_access(first, &own, SecurityInformation::ProtectedDacl)?;
    fs::create_dir_all(folder)
}

/// It asks only for the owner. What a daemon's address leads to is checked again, at the pipe.
pub fn is_private_folder(path: &Utf8Path) -> io::Result<bool> {
    Ok(path.symlink_metadata()?.is_dir() && owner(path).is_some_and(|owner| is_ours(&owner)))
}

/// Others may add to almost any folder outside a profile, so this goes by who made it.
pub fn is_open_to_everyone(path: &Utf8Path) -> bool {
    !owner(path).is_some_and(|owner| is_ours(&owner))
}

pub fn is_owned_like(path: &Utf8Path, other: &Utf8Path) -> bool {
    owner(path).is_some_and(|found| is_ours(&found) || Some(found) == owner(other))
}

/// Here that goes by the name.
pub fn make_executable(_path: &Utf8Path) -> io::Result<()> {
    Ok(())
}

pub fn copy_owner_and_permissions(old: &Utf8Path, new: &Utf8Path) -> io::Result<()> {
    // FAT and some shares have no lists.
    let Ok(access) = security(old, SecurityInformation::Dacl) else { return Ok(()) };
    let text = access.as_sddl()?.to_string_lossy().into_owned();
    let is_protected = text.split_once("D:").is_some_and(|(_, flags)| flags.starts_with('P'));
    let inheritance =
        if is_protected { SecurityInformation::ProtectedDacl } else { SecurityInformation::UnprotectedDacl };
    if access.dacl().is_some() { set_access(new, &access, inheritance) } else { Ok(()) }
}

pub(super) fn user_id() -> io::Result<&'static str> {
    static USER: LazyLock<Option<String>> =
        LazyLock::new(|| Some(windows_permissions::utilities::current_process_sid().ok()?.to_string()));
    USER.as_deref().ok_or_else(|| io::Error::other("Windows does not say who the user is"))
}

/// What an elevated process makes belongs to the administrators, and not to its user.
fn is_ours(owner: &str) -> bool {
    user_id().is_ok_and(|user| user == owner) || ADMINISTRATORS.contains(&owner)
}

fn owner(path: &Utf8Path) -> Option<String> {
    Some(security(path, SecurityInformation::Owner).ok()?.owner()?.to_string())
}

#[allow(clippy::disallowed_methods)]
fn security(path: &Utf8Path, part: SecurityInformation) -> io::Result<LocalBox<SecurityDescriptor>> {
    // Only with `\\?\` may a path be long.
    GetNamedSecurityInfo(&path.canonicalize()?, SeObjectType::SE_FILE_OBJECT, part)
}

#[allow(clippy::disallowed_methods)]
fn set_access(
    path: &Utf8Path,
    from: &SecurityDescriptor,
    inheritance: SecurityInformation,
) -> io::Result<()> {
    let parts = SecurityInformation::Dacl | inheritance;
    SetNamedSecurityInfo(
        &path.canonicalize()?,
        SeObjectType::SE_FILE_OBJECT,
        parts,
        None,
        None,
        from.dacl(),
        None,
    )
}
