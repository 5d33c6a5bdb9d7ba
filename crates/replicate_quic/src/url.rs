//! The join URL: where a server is, who it is, and the secret that it asks for.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;
use std::{fmt, io};

use replicate::Credential;

const SCHEME: &str = "renew://";

/// The SHA-256 hash of a server's certificate.
pub(crate) type Fingerprint = [u8; 32];
/// The secret that a client must show before it is sent anything.
pub(crate) type Token = [u8; 16];

/// All that a client needs to join a server: `renew://HOST:PORT/FINGERPRINT/TOKEN`.
///
/// Whoever holds the URL can read the scene, so treat it as a password. `Display` writes all of
/// it and `Debug` only the address. The fingerprint alone identifies the server, so `HOST` may be
/// replaced by any name or address that reaches it.
#[derive(Clone, PartialEq, Eq)]
pub struct JoinUrl {
    pub(crate) address: String,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) token: Token,
}

impl JoinUrl {
    pub(crate) fn new(mut address: SocketAddr, fingerprint: Fingerprint, token: Token) -> Self {
        // "Every interface" is not somewhere that a client can go.
        if address.ip().is_unspecified() {
            address.set_ip(match address {
                SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
                SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
            });
        }
        Self { address: address.to_string(), fingerprint, token }
    }

    /// Returns the `HOST:PORT` part, which is no secret.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Returns the token's 16 bytes, as a server that judges credentials is shown them.
    pub fn token(&self) -> Credential {
        Credential::new(self.token)
    }

    /// Returns the same server's URL with a new random token: an invitation for one user, to a server
    /// that takes [any token](crate::ListenOptions::any_token).
    ///
    /// # Errors
    /// If the system gives no random numbers.
    pub fn with_new_token(&self) -> io::Result<Self> {
        Ok(Self { token: crate::tls::random_token()?, ..self.clone() })
    }

    pub(crate) fn host_and_port(&self) -> (&str, u16) {
        let parts =
            self.address.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
        parts.expect("the address was checked when the URL was made")
    }
}

impl fmt::Display for JoinUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{SCHEME}{}", self.address)?;
        for part in [&self.fingerprint[..], &self.token[..]] {
            f.write_str("/")?;
            part.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
        }
        Ok(())
    }
}

impl fmt::Debug for JoinUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinUrl").field("address", &self.address).finish_non_exhaustive()
    }
}

impl FromStr for JoinUrl {
    type Err = ParseUrlError;

    fn from_str(text: &str) -> Result<Self, ParseUrlError> {
        let rest = text.trim().strip_prefix(SCHEME).ok_or(ParseUrlError::Scheme)?;
        let mut parts = rest.splitn(3, '/');
        let address = parts.next().filter(|part| is_address(part)).ok_or(ParseUrlError::Address)?;
        Ok(Self {
            address: address.to_owned(),
            fingerprint: parts.next().and_then(from_hex).ok_or(ParseUrlError::Fingerprint)?,
            token: parts.next().and_then(from_hex).ok_or(ParseUrlError::Token)?,
        })
    }
}

/// Why a text is not a [`JoinUrl`]. It never quotes the text, which may hold a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseUrlError {
    /// It starts with something else than `renew://`.
    #[error("a join URL starts with {SCHEME}")]
    Scheme,
    /// The host or the port is missing or malformed.
    #[error("the join URL has no valid HOST:PORT")]
    Address,
    /// The fingerprint is missing or malformed.
    #[error("the join URL's fingerprint is not 64 hexadecimal digits")]
    Fingerprint,
    /// The token is missing or malformed.
    #[error("the join URL's token is not 32 hexadecimal digits")]
    Token,
}

fn is_address(text: &str) -> bool {
    let Some((host, port)) = text.rsplit_once(':') else { return false };
    let is_name = !host.is_empty()
        && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    port.parse::<u16>().is_ok_and(|port| port != 0)
        && (is_name || text.parse::<SocketAddr>().is_ok())
}

fn from_hex<const N: usize>(text: &str) -> Option<[u8; N]> {
    if text.len() != 2 * N {
        return None;
    }
    let mut digits = text.chars().map(|digit| digit.to_digit(16));
    let mut bytes = [0; N];
    for byte in &mut bytes {
        *byte = (digits.next()?? * 16 + digits.next()??) as u8;
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(address: &str) -> JoinUrl {
        JoinUrl::new(address.parse().unwrap(), [0x0a; 32], [0xf1; 16])
    }

    #[test]
    fn text_round_trips() {
        for address in ["127.0.0.1:4433", "[::1]:1"] {
            let text = format!("renew://{address}/{}/{}", "0a".repeat(32), "f1".repeat(16));
            assert_eq!(url(address).to_string(), text);
            assert_eq!(text.parse(), Ok(url(address)));
        }
    }

    #[test]
    fn wildcard_address_becomes_loopback() {
        assert_eq!(url("0.0.0.0:7").address(), "127.0.0.1:7");
        assert_eq!(url("[::]:7").address(), "[::1]:7");
    }

    #[test]
    fn error_names_the_malformed_part() {
        let text = url("127.0.0.1:4433").to_string();
        for (from, to, error) in [
            ("renew", "https", ParseUrlError::Scheme),
            (":4433", "", ParseUrlError::Address),
            (":4433", ":0", ParseUrlError::Address),
            (":4433", ":65536", ParseUrlError::Address),
            ("127.0.0.1", "", ParseUrlError::Address),
            ("127.0.0.1", "a\nb", ParseUrlError::Address),
            ("/0a", "/", ParseUrlError::Fingerprint),
            ("/0a", "/+a", ParseUrlError::Fingerprint),
            ("/f1", "/é", ParseUrlError::Token),
            ("/f1", "/f1f1", ParseUrlError::Token),
        ] {
            assert_eq!(text.replacen(from, to, 1).parse::<JoinUrl>(), Err(error), "{to:?}");
        }
    }

    #[test]
    fn truncated_url_is_refused() {
        let text = url("127.0.0.1:4433").to_string();
        assert!((0..text.len()).all(|end| text[..end].parse::<JoinUrl>().is_err()));
    }

    #[test]
    fn debug_keeps_the_token_secret() {
        let text = format!("{:?}", url("127.0.0.1:4433"));
        assert_eq!(text, r#"JoinUrl { address: "127.0.0.1:4433", .. }"#);
    }
}
