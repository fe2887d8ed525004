//! The flags of the commands that publish.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use clap::builder::NonEmptyStringValueParser;

use crate::mqtt::{Broker, Publisher};

/// It has no `Debug`, in case the URL holds a password.
#[derive(clap::Args)]
#[command(next_help_heading = "MQTT")]
pub struct Mqtt {
    /// Publish to this broker too: mqtt://HOST or mqtts://HOST, with any USER@ and :PORT
    #[arg(long, value_name = "URL")]
    mqtt: Option<String>,
    /// The NAME in misfit/NAME/state [default: that of the model, the port or the fleet's folder]
    #[arg(long, requires = "mqtt", value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// A file that holds the user's password [default: the variable MISFIT_MQTT_PASSWORD]
    #[arg(long, value_name = "FILE", requires = "mqtt")]
    mqtt_password_file: Option<PathBuf>,
    /// The authority that signed the broker's certificate [default: those that the system trusts]
    #[arg(long, value_name = "FILE.pem", requires = "mqtt")]
    mqtt_ca: Option<PathBuf>,
}

impl Mqtt {
    /// The name that was given, or else the `usual` one.
    pub fn name_or<'a>(&'a self, usual: &'a str) -> &'a str {
        self.name.as_deref().unwrap_or(usual)
    }

    /// The publisher, if one was asked for. See [`Publisher::connect`].
    pub fn connect(&self, name: &str, outlasts: bool) -> Result<Option<Publisher>> {
        let Some(url) = &self.mqtt else { return Ok(None) };
        let password = match &self.mqtt_password_file {
            Some(path) => {
                let text = fs::read_to_string(path).context("cannot read --mqtt-password-file")?;
                text.trim_start_matches('\u{feff}').lines().next().map(String::from)
            }
            None => env::var("MISFIT_MQTT_PASSWORD").ok(),
        };
        let broker = Broker::new(url, password, self.mqtt_ca.as_deref())?;
        Publisher::connect(broker, name, outlasts, |news| eprintln!("note: {news}")).map(Some)
    }
}
