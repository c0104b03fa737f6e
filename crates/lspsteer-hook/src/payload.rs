//! A JSON object from another program, read leniently: a field of an unexpected type is absent.
//!
//! Fields are decoded on demand. A tool's output can be huge, and JavaScript harnesses cut it in
//! the middle of a surrogate pair, which a whole decode would refuse.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{BufRead, Read};

use camino::Utf8PathBuf;
use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

const LARGEST: u64 = 256 << 20;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Payload(BTreeMap<String, Box<RawValue>>);

impl Payload {
    /// Stops at the object's end, since the input may stay open.
    pub(crate) fn read(mut input: impl BufRead) -> Option<Self> {
        let bom = "\u{feff}".as_bytes();
        while input.fill_buf().ok()?.starts_with(bom) {
            input.consume(bom.len());
        }
        Self::deserialize(&mut serde_json::Deserializer::from_reader(Read::take(input, LARGEST))).ok()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The same for the same fields, in whatever order.
    pub(crate) fn fingerprint(&self) -> String {
        self.0.iter().flat_map(|(name, value)| [name.as_str(), value.get()]).collect()
    }

    fn raw(&self, name: &str) -> &str {
        self.0.get(name).map_or("", |value| value.get())
    }

    /// An empty string is absent too.
    pub(crate) fn text(&self, name: &str) -> Option<String> {
        let text = serde_json::Deserializer::from_str(self.raw(name)).deserialize_bytes(Lossy);
        text.ok().filter(|text| !text.is_empty())
    }

    pub(crate) fn is(&self, name: &str, text: &str) -> bool {
        self.text(name).is_some_and(|own| own == text)
    }

    pub(crate) fn is_true(&self, name: &str) -> bool {
        self.raw(name) == "true"
    }

    pub(crate) fn folder(&self, name: &str) -> Option<Utf8PathBuf> {
        self.text(name).map(|text| lspsteer_os::native(text.into())).filter(|path| path.is_absolute())
    }

    pub(crate) fn object(&self, name: &str) -> Self {
        serde_json::from_str(self.raw(name)).unwrap_or_default()
    }

    pub(crate) fn list<T: for<'de> Deserialize<'de>>(&self, name: &str) -> Vec<T> {
        serde_json::from_str(self.raw(name)).unwrap_or_default()
    }
}

struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}
