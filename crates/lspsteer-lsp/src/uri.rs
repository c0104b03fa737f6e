//! `file:` URIs. Servers respell them, so they are decoded on entry and only paths are compared.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf, Utf8Prefix};
use lspsteer_os::{from_top, on_disk, with_slashes};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn from_path(path: &Utf8Path) -> String {
    let encoded = |text: &str| utf8_percent_encode(text, ESCAPED).to_string();
    let prefix = match path.components().next() {
        Some(Utf8Component::Prefix(prefix)) => Some(prefix.kind()),
        _ => None,
    };
    let start = match prefix {
        Some(Utf8Prefix::Disk(drive) | Utf8Prefix::VerbatimDisk(drive)) => format!("/{}:", char::from(drive)),
        Some(Utf8Prefix::UNC(host, share) | Utf8Prefix::VerbatimUNC(host, share)) => {
            encoded(&format!("{host}/{share}"))
        }
        _ => return format!("file://{}", encoded(&with_slashes(path.as_str()))),
    };
    format!("file://{start}{}", encoded(&from_top(path)))
}

/// `None` for another scheme, or a path that is not UTF-8.
pub fn to_path(uri: &str) -> Option<Utf8PathBuf> {
    let url = url::Url::parse(uri).ok().filter(|url| url.scheme() == "file")?;
    Utf8PathBuf::from_path_buf(url.to_file_path().ok()?).ok().map(on_disk)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn every_spelling_gives_one_path() {
        let path = Utf8Path::new("/app/[id]/@a b+é#%.ts");
        assert_eq!(from_path(path), "file:///app/%5Bid%5D/%40a%20b%2B%C3%A9%23%25.ts");
        for uri in ["file:///app/[id]/@a%20b+é%23%25.ts", "file:/app/%5bid%5d/%40a b%2b%c3%a9%23%25.ts"] {
            assert_eq!(to_path(uri).as_deref(), Some(path));
        }
        assert_eq!(to_path("jdt:///contents/String.class"), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_path_round_trips(names in prop::collection::vec("[^/\u{0}.][^/\u{0}]{0,8}|[%#?\\\\|: \t\n]{1,4}", 1..5)) {
            let path = Utf8PathBuf::from(format!("/{}", names.join("/")));
            prop_assert_eq!(to_path(&from_path(&path)), Some(path));
        }
    }
}
