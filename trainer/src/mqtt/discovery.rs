//! The messages by which Home Assistant makes a device of a machine.

use serde_json::{Value, json};

use super::{identifier, topic};

/// The topic and the payload for each of a machine's entities. They are unavailable while its
/// `publisher` is, or once no state has come for the seconds of `expiry`.
pub fn messages(machine: &str, publisher: &str, expiry: Option<u64>) -> [(String, String); 5] {
    let measured = |unit| json!({ "unit_of_measurement": unit, "state_class": "measurement" });
    let entities = [
        ("sensor", "Level", "value_json.level", json!({})),
        (
            "binary_sensor",
            "Alarm",
            "'ON' if value_json.alarm else 'OFF'",
            json!({ "device_class": "problem" }),
        ),
        // A state has at most 255 letters.
        ("sensor", "Cause", "value_json.cause[:255] or 'nothing'", json!({})),
        ("sensor", "Rise", "value_json.rise", measured("dB")),
        ("sensor", "Velocity", "value_json.velocity", measured("mm/s")),
    ];
    let device = identifier(machine);
    entities.map(|(component, name, value, mut config)| {
        let key = name.to_lowercase();
        config["name"] = name.into();
        config["unique_id"] = format!("{device}_{key}").into();
        config["state_topic"] = topic(machine, "state").into();
        config["value_template"] = format!("{{{{ {value} }}}}").into();
        config["availability_topic"] = topic(publisher, "availability").into();
        config["qos"] = 1.into();
        config["device"] = json!({ "identifiers": [device], "name": machine, "model": "misfit" });
        if let Some(seconds) = expiry {
            config["expire_after"] = seconds.into();
        }
        (format!("homeassistant/{component}/{device}/{key}/config"), Value::to_string(&config))
    })
}
