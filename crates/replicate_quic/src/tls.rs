//! Encryption without a certificate authority: the client pins the certificate that its URL names.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use quinn::rustls::crypto::{self, CryptoProvider};
use quinn::rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime};
use quinn::rustls::{self, CertificateError, DigitallySignedStruct, SignatureScheme};
use ring::rand::SystemRandom;

use crate::Identity;
use crate::url::{Fingerprint, Token};

/// Names the token exchange and the framing. The messages inside carry their own version.
const ALPN: &[u8] = b"renew/1";
/// The name in every certificate. Only the fingerprint is checked.
pub(crate) const SERVER_NAME: &str = "renew";

pub(crate) fn random_token() -> io::Result<Token> {
    let random = ring::rand::generate(&SystemRandom::new());
    Ok(random.map_err(|_| io::Error::other("the system gave no random numbers"))?.expose())
}

/// Makes a self-signed certificate and its key.
pub(crate) fn self_signed() -> io::Result<(Vec<u8>, Vec<u8>)> {
    let made =
        rcgen::generate_simple_self_signed([SERVER_NAME.to_owned()]).map_err(io::Error::other)?;
    Ok((made.cert.der().to_vec(), made.signing_key.serialize_der()))
}

pub(crate) fn server_config(Identity(secrets): &Identity) -> io::Result<quinn::ServerConfig> {
    let certificate = CertificateDer::from(secrets.certificate.clone());
    let key = PrivatePkcs8KeyDer::from(secrets.key.clone());
    let mut tls = rustls::ServerConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .and_then(|tls| tls.with_no_client_auth().with_single_cert(vec![certificate], key.into()))
        .map_err(io::Error::other)?;
    tls.alpn_protocols = vec![ALPN.to_vec()];
    // Nothing resumes a session, so keep none.
    tls.send_tls13_tickets = 0;
    let tls = QuicServerConfig::try_from(tls).map_err(io::Error::other)?;
    Ok(quinn::ServerConfig::with_crypto(Arc::new(tls)))
}

pub(crate) fn client_config(pin: Arc<Pin>) -> io::Result<quinn::ClientConfig> {
    let mut tls = rustls::ClientConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .map_err(io::Error::other)?
        .dangerous()
        .with_custom_certificate_verifier(pin)
        .with_no_client_auth();
    tls.alpn_protocols = vec![ALPN.to_vec()];
    let tls = QuicClientConfig::try_from(tls).map_err(io::Error::other)?;
    Ok(quinn::ClientConfig::new(Arc::new(tls)))
}

/// Named outright, so that another provider in the application's build changes nothing here.
///
/// rustls deprecates it for having no post-quantum key exchange. The one that has is a far heavier
/// build, and TLS negotiates the exchange, so a later switch would still reach released peers.
#[allow(deprecated, reason = "only for want of post-quantum keys")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(crypto::ring::default_provider())
}

pub(crate) fn sha256(bytes: &[u8]) -> [u8; 32] {
    let mut hash = [0; 32];
    hash.copy_from_slice(ring::digest::digest(&ring::digest::SHA256, bytes).as_ref());
    hash
}

/// Accepts one certificate, from a server that proves that it holds the key.
#[derive(Debug)]
pub(crate) struct Pin {
    expected: Fingerprint,
    mismatched: AtomicBool,
    algorithms: crypto::WebPkiSupportedAlgorithms,
}

impl Pin {
    pub(crate) fn new(expected: Fingerprint) -> Arc<Self> {
        let algorithms = provider().signature_verification_algorithms;
        Arc::new(Self { expected, mismatched: AtomicBool::new(false), algorithms })
    }

    /// Whether a server showed another certificate. QUIC reports that only as a TLS alert.
    pub(crate) fn mismatched(&self) -> bool {
        self.mismatched.load(Ordering::Relaxed)
    }
}

impl ServerCertVerifier for Pin {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if sha256(certificate) == self.expected {
            return Ok(ServerCertVerified::assertion());
        }
        self.mismatched.store(true, Ordering::Relaxed);
        Err(CertificateError::ApplicationVerificationFailure.into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
