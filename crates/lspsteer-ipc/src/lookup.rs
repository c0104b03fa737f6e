//! Questions about code, on the wire.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LookupRequest {}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LookupReply {}
