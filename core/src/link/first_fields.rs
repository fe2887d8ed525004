//! The bytes of a verdict in version 1 of the link and in a kept alarm: its first five fields.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Verdict;

pub fn serialize<S: Serializer>(it: &Verdict, serializer: S) -> Result<S::Ok, S::Error> {
    (it.score, it.anomalous, it.alarm, it.status, it.cause).serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Verdict, D::Error> {
    let (score, anomalous, alarm, status, cause) = Deserialize::deserialize(deserializer)?;
    Ok(Verdict { score, anomalous, alarm, status, cause, ..Verdict::default() })
}
