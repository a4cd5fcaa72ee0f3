//! The file that keeps self-signed certificates across a restart.
//!
//! It is PEM: the current certificate and its key, then the next. Text between sections, sections of other kinds and
//! further pairs are skipped, so that a later version can add to it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};

use super::identity::{certificates, pem_error, read};
use super::rotation::{Issued, Rotation};
use crate::link_error::LinkError;

const HEADING: &str =
    "Lanewire's self-signed certificates: the current one, then the next. Keep this file secret.\n";

/// Gives `None` if there is no such file.
pub(super) fn load(path: &Path) -> Result<Option<Rotation>, LinkError> {
    let text = match read(path) {
        Err(LinkError::File { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        text => text?,
    };
    parse(&text).map(Some).map_err(|cause| {
        LinkError::Certificate(format!(
            "{} is damaged, or is not a stored certificate: {cause}; restore it, or delete it to start anew with \
             other join URLs",
            path.display()
        ))
    })
}

pub(super) fn parse(text: &[u8]) -> Result<Rotation, LinkError> {
    let certificates: Vec<CertificateDer<'_>> = certificates(text, "it")?;
    let keys = PrivatePkcs8KeyDer::pem_slice_iter(text).collect::<Result<Vec<_>, _>>();
    let keys = keys.map_err(|error| pem_error(&error, "it", "PRIVATE KEY"))?;
    let mut pairs =
        certificates.into_iter().zip(keys).map(|(certificate, key)| Issued::new(certificate, key));
    let too_few = || LinkError::Certificate("it does not have two certificates with their keys".into());
    Ok(Rotation { current: pairs.next().ok_or_else(too_few)??, next: pairs.next().ok_or_else(too_few)?? })
}

pub(super) fn encode(rotation: &Rotation) -> String {
    let config = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
    let sections = [&rotation.current, &rotation.next].into_iter().flat_map(|issued| {
        [("CERTIFICATE", issued.certificate()), ("PRIVATE KEY", issued.key.secret_pkcs8_der())]
    });
    sections
        .fold(HEADING.into(), |text, (tag, der)| text + &pem::encode_config(&pem::Pem::new(tag, der), config))
}

/// Replaces the file in one step, so that a crash leaves the old text or the new.
pub(super) fn save(path: &Path, text: &str) -> Result<(), LinkError> {
    // A link is followed, not replaced.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let unique = super::pin_of(text.as_bytes()).to_string();
    let draft = target.with_file_name(format!(".lanewire-{}.tmp", &unique[..16]));
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let written = options.write(true).create_new(true).open(&draft).and_then(|mut file| {
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        drop(file);
        fs::rename(&draft, &target)
    });
    if let Err(cause) = written {
        _ = fs::remove_file(&draft);
        return Err(LinkError::Certificate(format!(
            "cannot store the certificate in {}: {cause}",
            path.display()
        )));
    }
    // Not every system can open a directory, and the file is whole without this.
    _ = target.parent().map(|directory| File::open(directory)?.sync_all());
    Ok(())
}

/// Takes away the access of all but the owner, which a copy or a restored backup may have gained.
pub(super) fn restrict(path: &Path) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        if fs::metadata(path).is_ok_and(|file| file.permissions().mode() & 0o077 != 0) {
            match fs::set_permissions(path, fs::Permissions::from_mode(0o600)) {
                Ok(()) => tracing::warn!(?path, "others could read the stored certificate's keys until now"),
                Err(error) => tracing::warn!(?path, %error, "others can read the stored certificate's keys"),
            }
        }
    }
    #[cfg(not(unix))]
    let _ = path;
}
