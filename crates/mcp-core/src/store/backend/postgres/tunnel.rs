//! TLS to a server whose certificate must come from the certificate authorities in the user's `sslrootcert` file.
//!
//! The driver always trusts the system's authorities besides, and takes no TLS settings of ours. So it connects to a
//! port of this process on loopback, and this module forwards each connection over TLS.

use std::io;
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsConnector;
use tokio_util::task::AbortOnDropHandle;

use super::address::Address;

/// The SQLSTATE under which a failure of TLS is reported to the driver. PostgreSQL has no such code.
pub(in crate::store) const INSECURE: &str = "08TLS";
const UNREACHABLE: &str = "08001";
const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];
/// PostgreSQL's own limit.
const MAX_STARTUP_BYTES: usize = 10_000;

/// Takes connections until it is dropped.
pub(super) type Tunnel = AbortOnDropHandle<()>;

struct Upstream {
    host: String,
    port: u16,
    name: ServerName<'static>,
    tls: TlsConnector,
    needs_tls: bool,
    /// Any user of this machine can reach the port, and must not get to use the client's certificate. So the driver
    /// puts this random secret in front of its `application_name`, and a connection without it is closed.
    pass: String,
}

trait Socket: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Socket for T {}

/// Opens a tunnel to the server at `address`, and gives the options that lead the driver into it.
pub(super) async fn open(address: &Address, authorities: &Path) -> Result<(Tunnel, PgConnectOptions), String> {
    let options = address.options.clone();
    let host = options.get_host().trim_matches(['[', ']']).to_owned();
    let upstream = Arc::new(Upstream {
        name: ServerName::try_from(host.clone()).map_err(|cause| cause.to_string())?,
        host: address.host_address.map_or(host, |ip| ip.to_string()),
        port: options.get_port(),
        tls: Arc::new(tls_settings(address, authorities)?).into(),
        needs_tls: !matches!(options.get_ssl_mode(), PgSslMode::Prefer),
        pass: uuid::Uuid::new_v4().simple().to_string(),
    });
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(|cause| cause.to_string())?;
    let port = listener.local_addr().map_err(|cause| cause.to_string())?.port();
    let name = format!("{}{}", upstream.pass, options.get_application_name().unwrap_or_default());
    let task = tokio::spawn(async move {
        loop {
            match listener.accept().await {
                Ok((driver, _)) => drop(tokio::spawn(upstream.clone().carry(driver))),
                // For want of file handles, say.
                Err(_) => tokio::time::sleep(std::time::Duration::from_millis(100)).await,
            }
        }
    });
    let options = options.hostaddr(Ipv4Addr::LOCALHOST).port(port).ssl_mode(PgSslMode::Disable);
    Ok((AbortOnDropHandle::new(task), options.application_name(&name)))
}

impl Upstream {
    async fn carry(self: Arc<Self>, mut driver: TcpStream) -> io::Result<()> {
        driver.set_nodelay(true)?;
        let mut startup = vec![0; (driver.read_u32().await? as usize).saturating_sub(4).min(MAX_STARTUP_BYTES)];
        driver.read_exact(&mut startup).await?;
        let Some(at) = startup.windows(self.pass.len()).position(|part| part == self.pass.as_bytes()) else {
            return Ok(());
        };
        startup.drain(at..at + self.pass.len());
        // The driver says no more until it is answered, so this wakes only if it has given up.
        let connected = tokio::select! {
            connected = self.connect() => connected,
            _ = driver.read_u8() => return Ok(()),
        };
        match connected {
            Ok(mut server) => {
                server.write_all(&framed(&startup)).await?;
                server.flush().await?;
                tokio::io::copy_bidirectional(&mut driver, &mut server).await.map(drop)
            }
            Err(cause) => {
                let code = if cause.kind() == io::ErrorKind::InvalidData { INSECURE } else { UNREACHABLE };
                let fields = format!("SFATAL\0VFATAL\0C{code}\0M{cause}\0\0");
                driver.write_all(&[b"E".as_slice(), &framed(fields.as_bytes())].concat()).await
            }
        }
    }

    async fn connect(&self) -> io::Result<Box<dyn Socket>> {
        let mut server = TcpStream::connect((self.host.as_str(), self.port)).await?;
        server.set_nodelay(true)?;
        server.write_all(&SSL_REQUEST).await?;
        match server.read_u8().await? {
            b'S' => Ok(Box::new(self.tls.connect(self.name.clone(), server).await?)),
            b'N' if !self.needs_tls => Ok(Box::new(server)),
            b'N' => Err(io::Error::new(io::ErrorKind::InvalidData, "the server does not support TLS")),
            _ => Err(io::Error::other("it did not answer as PostgreSQL does")),
        }
    }
}

/// A message's body behind its length, which counts itself.
fn framed(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32 + 4).to_be_bytes(), body].concat()
}

fn tls_settings(address: &Address, authorities: &Path) -> Result<ClientConfig, String> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but the driver uses it too")]
    let provider = rustls::crypto::ring::default_provider();
    let listed = certificates(authorities)?;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(listed.iter().cloned());
    let checks_name = matches!(address.options.get_ssl_mode(), PgSslMode::VerifyFull);
    let verifier = Verifier { roots, listed, checks_name, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
    let builder =
        builder.map_err(|cause| cause.to_string())?.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let Some((certificate, key)) = &address.identity else { return Ok(builder.with_no_client_auth()) };
    let key =
        PrivateKeyDer::from_pem_file(key).map_err(|cause| format!("{} cannot be read: {cause}", key.display()))?;
    builder.with_client_auth_cert(certificates(certificate)?, key).map_err(|cause| cause.to_string())
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(all) if all.is_empty() => Err(format!("{} holds no certificate", file.display())),
        all => all.map_err(|cause| format!("{} cannot be read: {cause}", file.display())),
    }
}

#[derive(Debug)]
struct Verifier {
    roots: RootCertStore,
    listed: Vec<CertificateDer<'static>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        match verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, intermediates, now, self.algorithms.all) {
            // A self-signed certificate, as PostgreSQL's manual makes one, is an authority's too. libpq takes it if it
            // is listed. Its dates have been checked by now.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(_))) if self.listed.contains(certificate) => {
            }
            verdict => verdict?,
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
