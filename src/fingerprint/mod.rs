//! Names what an apply would do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The name of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Fingerprint(String);
