//! Publishes how machines are to an MQTT broker, so that Home Assistant finds them by itself.
//!
//! | topic | holds, retained |
//! | --- | --- |
//! | `misfit/NAME/state` | A machine's latest [`State`], as JSON. |
//! | `misfit/NAME/availability` | `online` or `offline`, which is also the publisher's last will. |
//! | `homeassistant/…/config` | What Home Assistant shows of that state. |

mod broker;
mod discovery;
mod outbox;
mod publisher;

pub use broker::Broker;
pub use publisher::Publisher;
use serde::Serialize;

use crate::words;

/// How a machine is.
#[derive(Serialize)]
pub struct State<'a> {
    /// Its name.
    pub machine: &'a str,
    /// A level's name, or `unknown`.
    pub level: &'static str,
    /// Whether the alarm is on.
    pub alarm: bool,
    /// What is wrong, in words.
    pub cause: String,
    /// In decibels.
    pub rise: Option<f32>,
    /// In mm/s.
    pub velocity: Option<f32>,
    /// An object with whatever else the command knows.
    #[serde(skip)]
    pub details: serde_json::Value,
}

impl State<'_> {
    fn to_json(&self) -> String {
        let mut fields = self.details.as_object().cloned().unwrap_or_default();
        // By way of text, which keeps an `f32` as short as it prints.
        let own = serde_json::to_string(self).and_then(|text| serde_json::from_str(&text));
        fields.append(&mut own.unwrap_or_default());
        fields.entry("timestamp").or_insert_with(|| words::timestamp(0.0).into());
        serde_json::Value::from(fields).to_string()
    }
}

/// A name stays one level of its topic, and no wildcard, whatever it holds.
fn topic(name: &str, leaf: &str) -> String {
    let is_safe = |letter: char| letter.is_alphanumeric() || " -_.()".contains(letter);
    format!("misfit/{}/{leaf}", words::escaped(name, '%', is_safe))
}

/// Only letters that Home Assistant allows in an ID, and different for different names.
fn identifier(name: &str) -> String {
    format!("misfit_{}", words::escaped(name, '_', |it| it.is_ascii_alphanumeric() || it == '-'))
}
