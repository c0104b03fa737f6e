//! How Windows spells paths, variables, command lines and text.

use camino::Utf8PathBuf;
use winsafe::co;

/// Not `HOME`, which Git Bash sets for some clients and not for others.
pub const HOME_VARIABLE: &str = "USERPROFILE";
/// The last two lines are for Microsoft's compiler and linker.
pub const SYSTEM_VARIABLES: &str = "
    SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP OS COMPUTERNAME NUMBER_OF_PROCESSORS PROCESSOR_*
    USERPROFILE USERNAME USERDOMAIN HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA ALLUSERSPROFILE PROGRAMDATA
    PROGRAMFILES* PROGRAMW6432 COMMONPROGRAMFILES* COMMONPROGRAMW6432
    INCLUDE LIB LIBPATH VCINSTALLDIR VCTOOLS* VSINSTALLDIR VSCMD_* VISUALSTUDIOVERSION WINDOWSSDK* UCRTVERSION
    VCPKG_ROOT";
pub const NODE_PLATFORM: &str = "win32";
pub(crate) const LIST_SEPARATOR: &str = ";";

/// `C:\a\b` or `\\host\share\a`. It also takes `\\?\`, the `/c:/a` of editors and the `/c/a` of Git Bash.
pub fn native(path: Utf8PathBuf) -> Utf8PathBuf {
    let text = path.as_str().replace('/', r"\");
    if let Some(shared) = text.strip_prefix(r"\\?\UNC\") {
        return format!(r"\\{shared}").into();
    }
    let (drive, rest) = match text.as_bytes() {
        [b'\\', b'\\', b'?', b'\\', drive, b':', ..] => (drive, &text[6..]),
        [b'\\', drive, b':', ..] => (drive, &text[3..]),
        [b'\\', drive, b'\\', ..] if path.as_str().starts_with('/') => (drive, &text[2..]),
        [drive, b':', b'\\', ..] => (drive, &text[2..]),
        _ => return text.into(),
    };
    if !drive.is_ascii_alphabetic() {
        return text.into();
    }
    format!(r"{}:\{}", char::from(drive.to_ascii_uppercase()), rest.trim_start_matches('\\')).into()
}

pub fn variable_name(name: String) -> String {
    name.to_ascii_uppercase()
}

/// As Microsoft's C runtime does: a backslash is itself, except before a quote.
pub fn split_command(line: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut is_quoted, mut slashes) = (Vec::new(), None::<String>, false, 0);
    for character in line.chars() {
        if character.is_whitespace() && !is_quoted {
            words.extend(word.take());
        } else if character == '"' {
            let word = word.get_or_insert_default();
            word.truncate(word.len() - usize::div_ceil(slashes, 2));
            if slashes % 2 == 1 { word.push('"') } else { is_quoted = !is_quoted }
        } else {
            word.get_or_insert_default().push(character);
        }
        slashes = if character == '\\' { slashes + 1 } else { 0 };
    }
    (!is_quoted).then(|| words.into_iter().chain(word).collect())
}

pub fn local_text(bytes: Vec<u8>) -> Option<String> {
    let in_code_page = |bytes: &[u8]| {
        let units = winsafe::MultiByteToWideChar(co::CP::ACP, co::MBC::NoValue, bytes).ok()?;
        Some(String::from_utf16(&units).ok()?.trim_end_matches('\0').to_owned())
    };
    String::from_utf8(bytes).map_or_else(|error| in_code_page(error.as_bytes()), Some)
}

pub(crate) fn printed_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace("\r\n", "\n")
}
