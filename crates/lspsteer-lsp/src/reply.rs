//! Reads replies item by item, so that one odd item costs that item and not the answer.

use serde::de::DeserializeOwned;
use serde_json::Value;

/// The items of a reply that may be a list, one item or null.
pub fn items(reply: &Value) -> &[Value] {
    match reply {
        Value::Array(items) => items,
        Value::Null => &[],
        item => std::slice::from_ref(item),
    }
}

/// The items that have the form of an `Item`.
pub(crate) fn readable<Item: DeserializeOwned>(reply: &Value) -> impl Iterator<Item = Item> {
    items(reply).iter().filter_map(|item| Item::deserialize(item).ok())
}
