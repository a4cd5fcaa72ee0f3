//! Holds what a listener presents now, and keeps it in step with the date and with its files.
//!
//! A rotation needs no file, and is done by whoever first asks after it is due: a handshake on the I/O thread, or a
//! call for the join URL. A disk can stall, so files are read and written by a thread of their own.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::Duration;

use lanewire_core::link::Pin;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use super::identity::Identity;
use super::reload::{Found, PemFiles};
use super::rotation::Rotation;
use super::{Calendar, Certificate, Source, store};
use crate::driver::lock;
use crate::link_error::LinkError;

/// The time between two looks at the files.
const PERIOD: Duration = Duration::from_secs(1);

/// What all the links of one listener present.
pub(crate) struct Credentials {
    host: String,
    calendar: Calendar,
    state: Mutex<State>,
}

enum State {
    Given(Identity),
    SelfSigned(Box<Rotation>),
}

impl Credentials {
    /// What belongs in a join URL now.
    pub(crate) fn pins(&self) -> Vec<Pin> {
        match &*self.today() {
            State::Given(identity) => identity.pin.into_iter().collect(),
            State::SelfSigned(rotation) => rotation.pins(),
        }
    }

    fn today(&self) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        if let State::SelfSigned(rotation) = &mut *state {
            match rotation.advance(&self.host, self.calendar.now()) {
                Ok(true) => {
                    tracing::info!("the self-signed certificate has rotated, and the join URLs with it")
                }
                Ok(false) => {}
                // Any stranger's handshake comes here, and must not be able to fill a log.
                Err(error) => tracing::debug!(%error, "the self-signed certificate cannot rotate"),
            }
        }
        state
    }
}

impl ResolvesServerCert for Credentials {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(match &*self.today() {
            State::Given(identity) => identity.signer.clone(),
            State::SelfSigned(rotation) => rotation.current.identity.signer.clone(),
        })
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

/// The credentials with the thread that tends their files, if they have any. Dropping it ends the thread.
pub(crate) struct Keeper {
    pub(crate) credentials: Arc<Credentials>,
    thread: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Keeper {
    pub(crate) fn start(certificate: &Certificate, host: &str) -> Result<Self, LinkError> {
        let (credentials, chore) = open(certificate, host)?;
        let Some(chore) = chore else { return Ok(Self { credentials, thread: None }) };
        let mut tender = Tender { credentials: credentials.clone(), chore, complaint: None };
        let (stop, stopped) = mpsc::channel();
        let thread = std::thread::Builder::new().name("lanewire-certs".into()).spawn(move || {
            let mut running = true;
            // The last turn stores a rotation that has only just happened.
            while running {
                running = stopped.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout);
                if let Some(complaint) = tender.turn() {
                    tracing::warn!("the certificate in use stays, but its files need attention: {complaint}");
                }
            }
        });
        Ok(Self { credentials, thread: Some((stop, thread.map_err(LinkError::System)?)) })
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

fn open(certificate: &Certificate, host: &str) -> Result<(Arc<Credentials>, Option<Chore>), LinkError> {
    let Certificate { source, pinned, calendar } = certificate.clone();
    let now = calendar.now();
    let pinned_at = pinned.then_some(now);
    // The process may change its directory later.
    let fixed = |path: PathBuf| std::path::absolute(&path).unwrap_or(path);
    let (state, chore) = match source {
        Source::SelfSigned => (State::SelfSigned(Rotation::new(host, now)?.into()), None),
        Source::Stored(path) => {
            let path = fixed(path);
            let found = store::load(&path)?;
            let saved = found.as_ref().map(Rotation::pins);
            let mut rotation = found.map_or_else(|| Rotation::new(host, now), Ok)?;
            store::restrict(&path);
            rotation.advance(host, now)?;
            if saved != Some(rotation.pins()) {
                store::save(&path, &store::encode(&rotation))?;
            }
            let saved = rotation.pins();
            (State::SelfSigned(rotation.into()), Some(Chore::Store { path, saved }))
        }
        Source::Files { chain, key } => {
            let (files, identity) = PemFiles::open([chain, key].map(fixed), pinned_at)?;
            (State::Given(identity), Some(Chore::Reload { files, pinned }))
        }
        Source::Text { chain, key } => {
            (State::Given(Identity::from_pem((&chain, "the chain"), (&key, "the key"), pinned_at)?), None)
        }
    };
    Ok((Arc::new(Credentials { host: host.into(), calendar, state: Mutex::new(state) }), chore))
}

enum Chore {
    Store { path: PathBuf, saved: Vec<Pin> },
    Reload { files: PemFiles, pinned: bool },
}

struct Tender {
    credentials: Arc<Credentials>,
    chore: Chore,
    /// What was last found wrong, until all is well again.
    complaint: Option<String>,
}

impl Tender {
    /// Does the chore once, and returns what is wrong unless it has said so already.
    fn turn(&mut self) -> Option<&str> {
        let credentials = &*self.credentials;
        let outcome = match &mut self.chore {
            Chore::Store { path, saved } => keep_stored(credentials, path, saved),
            Chore::Reload { files, pinned } => match files.look(pinned.then(|| credentials.calendar.now())) {
                Ok(Found::Changing) => return None,
                Ok(Found::Unchanged) => Ok(()),
                Ok(Found::New(identity)) => {
                    *lock(&credentials.state) = State::Given(identity);
                    tracing::info!(
                        "the certificate's files have changed, and new connections get the new one"
                    );
                    Ok(())
                }
                Err(error) => Err(error),
            },
        };
        let before = std::mem::replace(&mut self.complaint, outcome.err().map(|error| error.to_string()));
        self.complaint.as_deref().filter(|_| self.complaint != before)
    }
}

fn keep_stored(credentials: &Credentials, path: &Path, saved: &mut Vec<Pin>) -> Result<(), LinkError> {
    if credentials.pins() == *saved {
        return Ok(());
    }
    let found = store::load(path)?;
    let mut state = credentials.today();
    let State::SelfSigned(rotation) = &mut *state else { return Ok(()) };
    // Another server with the same file has rotated first, and its choice of the next certificate stands.
    if let Some(found) = found.filter(|found| found.current.identity.pin == rotation.current.identity.pin) {
        **rotation = found;
        *saved = rotation.pins();
        return Ok(());
    }
    let (text, pins) = (store::encode(rotation), rotation.pins());
    drop(state);
    store::save(path, &text).map(|()| *saved = pins)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::sync::atomic::{AtomicU32, Ordering};
    use std::time::SystemTime;

    use super::*;
    use crate::certificate::with_calendar;

    fn tender(certificate: &Certificate) -> Tender {
        let (credentials, chore) = open(certificate, "localhost").unwrap();
        Tender { credentials, chore: chore.unwrap(), complaint: None }
    }

    fn complaints(tender: &mut Tender) -> Vec<String> {
        (0..5).filter_map(|_| tender.turn().map(str::to_owned)).collect()
    }

    fn presented(tender: &Tender) -> Arc<CertifiedKey> {
        let State::Given(identity) = &*tender.credentials.today() else { panic!("it is self-signed") };
        identity.signer.clone()
    }

    #[test]
    fn unusable_files_keep_the_old_pair_and_are_reported_once() {
        let directory = tempfile::tempdir().unwrap();
        let [chain, key] = ["chain.pem", "key.pem"].map(|name| directory.path().join(name));
        let [old, new] = [(); 2].map(|()| rcgen::generate_simple_self_signed(["a".to_owned()]).unwrap());
        fs::write(&chain, old.cert.pem()).unwrap();
        fs::write(&key, old.signing_key.serialize_pem()).unwrap();
        let mut tender = tender(&Certificate::pem_files(&chain, &key));
        let mut expect = |words: &str| {
            let said = complaints(&mut tender);
            assert!(said.len() == 1 && said[0].contains(words), "{said:?}");
            assert_eq!(&presented(&tender).cert[0], old.cert.der());
        };
        fs::write(&chain, &new.cert.pem()[..100]).unwrap();
        expect("chain.pem is cut short");
        fs::write(&chain, new.cert.pem()).unwrap();
        expect("not that of the chain's first certificate");
        fs::remove_file(&key).unwrap();
        expect("cannot read");

        fs::write(&key, new.signing_key.serialize_pem()).unwrap();
        assert_eq!(tender.turn(), None);
        assert_eq!(&presented(&tender).cert[0], old.cert.der(), "the files have not yet rested");
        assert_eq!(complaints(&mut tender), [""; 0]);
        assert_eq!(&presented(&tender).cert[0], new.cert.der());
    }

    #[test]
    fn a_rotation_follows_another_servers_and_spares_a_file_that_was_damaged_meanwhile() {
        static DAYS: AtomicU32 = AtomicU32::new(0);
        let directory = tempfile::tempdir().unwrap();
        let file = directory.path().join("stored.pem");
        let today = || SystemTime::now() + DAYS.load(Ordering::Relaxed) * Duration::from_secs(86_400);
        let [mut one, mut other] =
            [(); 2].map(|()| tender(&with_calendar(Certificate::stored(&file), today)));
        let first = one.credentials.pins();
        DAYS.store(14, Ordering::Relaxed);
        assert_eq!([one.turn(), other.turn()], [None; 2]);
        let stored = store::load(&file).unwrap().unwrap().pins();
        assert!(
            stored[0] == first[1] && one.credentials.pins() == stored && other.credentials.pins() == stored
        );

        fs::write(&file, "junk").unwrap();
        DAYS.store(27, Ordering::Relaxed);
        let said = complaints(&mut one);
        assert!(said.len() == 1 && said[0].contains("is damaged"), "{said:?}");
        assert_eq!((one.credentials.pins()[0], &*fs::read_to_string(&file).unwrap()), (stored[1], "junk"));
    }
}
