//! Where a broker is, and how to be let in.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rumqttc::{ConnectReturnCode, ConnectionError, MqttOptions, TlsConfiguration, Transport};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

/// A broker sends the last will after one and a half times this without a sign of life.
const KEEP_ALIVE: Duration = Duration::from_secs(20);
const LARGEST_PACKET: usize = 1 << 20;

/// A broker. It has no `Debug`, so that its password cannot be printed.
pub struct Broker {
    host: String,
    port: u16,
    login: Option<(String, String)>,
    transport: Transport,
}

impl Broker {
    /// That of a `url` such as `mqtts://user@host:8883`. Its certificate must be signed by one in the
    /// file of `authorities`, or else by one that the system trusts.
    pub fn new(url: &str, password: Option<String>, authorities: Option<&Path>) -> Result<Self> {
        // No message repeats the URL, in case a password was put there.
        const FORM: &str = "--mqtt takes mqtt://HOST or mqtts://HOST, with any USER@ and :PORT";
        let (scheme, rest) = url.split_once("://").context(FORM)?;
        let (user, address) = rest.rsplit_once('@').unwrap_or(("", rest));
        ensure!(
            !user.contains(':'),
            "other users could see a password in --mqtt; put it in MISFIT_MQTT_PASSWORD, or give \
             --mqtt-password-file"
        );
        let (transport, usual_port) = match (scheme, authorities) {
            ("mqtt", None) => (Transport::Tcp, 1883),
            ("mqtt", Some(_)) => {
                bail!("mqtt:// checks no certificate; use mqtts:// with --mqtt-ca")
            }
            ("mqtts", _) => (Transport::Tls(tls(authorities)?), 8883),
            _ => bail!(FORM),
        };
        let address = address.trim_end_matches('/');
        // The colons of an IPv6 address lie within its brackets.
        let (host, port) = match address.rsplit_once(':').filter(|_| !address.ends_with(']')) {
            Some((host, port)) => (host, port.parse().ok().context(FORM)?),
            None => (address, usual_port),
        };
        ensure!(!host.is_empty() && !host.contains(['/', '?']), FORM);
        let login = (!user.is_empty()).then(|| (user.into(), password.unwrap_or_default()));
        Ok(Self { host: host.into(), port, login, transport })
    }

    pub(super) fn options(&self, client: &str) -> MqttOptions {
        let mut options = MqttOptions::new(client, &self.host, self.port);
        options.set_transport(self.transport.clone()).set_keep_alive(KEEP_ALIVE);
        options.set_max_packet_size(LARGEST_PACKET, LARGEST_PACKET);
        if let Some((user, password)) = &self.login {
            options.set_credentials(user, password);
        }
        options
    }

    /// What went wrong in words, and whether it may pass by itself.
    pub(super) fn explain(&self, error: &ConnectionError) -> (String, bool) {
        use ConnectReturnCode::{BadUserNamePassword, NotAuthorized};
        let broker = format!("the broker at {}:{}", self.host, self.port);
        let lasting = match error {
            ConnectionError::ConnectionRefused(BadUserNamePassword | NotAuthorized) => format!(
                "{broker} refused the login; check the USER@ in --mqtt, and the password in \
                 MISFIT_MQTT_PASSWORD or --mqtt-password-file"
            ),
            ConnectionError::Tls(error) if error.to_string().contains("certificate") => format!(
                "{broker} is not trusted ({error}); use the name in its certificate, and give \
                 --mqtt-ca if your own authority signed that"
            ),
            _ => return (format!("no connection to {broker} ({error})"), true),
        };
        (lasting, false)
    }
}

fn tls(authorities: Option<&Path>) -> Result<TlsConfiguration> {
    let certificates = match authorities {
        Some(path) => CertificateDer::pem_file_iter(path)
            .and_then(Iterator::collect)
            .with_context(|| format!("cannot read the certificates in {}", path.display()))?,
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    ensure!(!roots.is_empty(), "there is no certificate to trust; give --mqtt-ca with a PEM file");
    #[allow(deprecated, reason = "it lacks only post-quantum keys; its successor is far more C")]
    let provider = rustls::crypto::ring::default_provider();
    let config = ClientConfig::builder_with_provider(Arc::new(provider));
    let config = config.with_safe_default_protocol_versions()?.with_root_certificates(roots);
    Ok(config.with_no_client_auth().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_gives_host_port_and_user_and_no_error_repeats_it() {
        let parts = |url| Broker::new(url, None, None).map(|it| (it.host, it.port, it.login));
        assert_eq!(parts("mqtt://plant/").unwrap(), ("plant".into(), 1883, None));
        let login = Some(("a@b".into(), String::new()));
        assert_eq!(parts("mqtt://a@b@[::1]:99").unwrap(), ("[::1]".into(), 99, login));
        for url in
            ["secret", "ws://secret", "mqtt://a:secret@b", "mqtt://a:secret", "mqtt://a/secret"]
        {
            assert!(!parts(url).unwrap_err().to_string().contains("secret"));
        }
    }
}
