//! The one hash: of a file's content, and of a set of files.

use std::fmt;

use sha1::{Digest, Sha1};

/// Git's blob id of the content with CRLF read as LF. Sharing git's hash lets a commit be compared
/// with the disk without reading its blobs.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContentHash([u8; 20]);

impl ContentHash {
    pub fn of(bytes: &[u8]) -> Self {
        let returns: Vec<usize> = memchr::memmem::find_iter(bytes, b"\r\n").collect();
        let mut hasher = Sha1::new_with_prefix(format!("blob {}\0", bytes.len() - returns.len()));
        let mut from = 0;
        for at in returns {
            hasher.update(&bytes[from..at]);
            from = at + 1;
        }
        Self(hasher.chain_update(&bytes[from..]).finalize().into())
    }

    /// Reads the 40 hexadecimal digits that `Display` writes.
    pub fn parse(digits: &str) -> Option<Self> {
        let mut bytes = [0; 20];
        for (index, byte) in bytes.iter_mut().enumerate() {
            *byte = u8::from_str_radix(digits.get(index * 2..index * 2 + 2)?, 16).ok()?;
        }
        (digits.len() == 40).then_some(Self(bytes))
    }

    /// Adds a file to a set's hash, or takes it out again, so that an edit costs one file's work.
    pub fn toggle(&mut self, name: &str, hash: Self) {
        let digest = Sha1::new_with_prefix(hash.0).chain_update(name).finalize();
        self.0.iter_mut().zip(digest).for_each(|(byte, other)| *byte ^= other);
    }
}

impl fmt::Display for ContentHash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(formatter, "{byte:02x}"))
    }
}

impl fmt::Debug for ContentHash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_gits_and_ignores_crlf() {
        let hello = "ce013625030ba8dba906f756967f9e9ca394464a";
        assert_eq!(ContentHash::of(b"hello\n").to_string(), hello);
        assert_eq!(ContentHash::parse(hello), Some(ContentHash::of(b"hello\r\n")));
    }
}
