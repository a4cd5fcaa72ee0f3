//! What a game chose for its peer.

use std::fmt;
use std::time::Duration;

use crate::limits::{MAX_DATA, MAX_PLAYERS, MAX_SESSION_DATA, check_info, check_size, check_text};
use crate::wire::message::Description;
use crate::{Discovery, Error, Guid};

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) application: Guid,
    pub(crate) instance: Guid,
    pub(crate) name: String,
    pub(crate) data: Vec<u8>,
    pub(crate) join_data: Vec<u8>,
    pub(crate) password: String,
    pub(crate) session_name: String,
    pub(crate) session_data: Vec<u8>,
    pub(crate) max_players: u32,
    pub(crate) host_migration: bool,
    pub(crate) discovery: Discovery,
    pub(crate) signing: bool,
    pub(crate) vet_joins: bool,
    pub(crate) vet_addresses: bool,
    pub(crate) timeout: Duration,
}

impl Settings {
    pub(crate) fn new(application: Guid) -> Self {
        Self {
            application,
            instance: Guid::NIL,
            name: String::new(),
            data: Vec::new(),
            join_data: Vec::new(),
            password: String::new(),
            session_name: String::new(),
            session_data: Vec::new(),
            max_players: 0,
            host_migration: true,
            discovery: Discovery::default(),
            signing: false,
            vet_joins: false,
            vet_addresses: false,
            timeout: Duration::from_secs(8),
        }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        check_info(&self.name, &self.data)?;
        check_size("the join data", &self.join_data, MAX_DATA)?;
        check_text("the password", &self.password)?;
        check_text("the session's name", &self.session_name)?;
        check_size("the session's data", &self.session_data, MAX_SESSION_DATA)?;
        if self.max_players as usize > MAX_PLAYERS {
            return Err(Error::TooMany { what: "players", limit: MAX_PLAYERS });
        }
        let allowed = Duration::from_millis(100)..=Duration::from_secs(86_400);
        if allowed.contains(&self.timeout) { Ok(()) } else { Err(Error::Timeout(self.timeout)) }
    }

    /// The session that these settings host. It is named `drawn` unless the game named it.
    pub(super) fn describe(&self, drawn: Guid) -> Description {
        let flags = [
            (self.host_migration, Description::MIGRATE_HOST),
            (self.discovery != Discovery::WellKnownPort, Description::NO_DPNSVR),
            (self.discovery == Discovery::Off, Description::NO_ENUMS),
            (!self.password.is_empty(), Description::REQUIRE_PASSWORD),
            (self.signing, Description::FAST_SIGNED),
        ];
        Description {
            flags: flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).sum(),
            max_players: self.max_players,
            current_players: 1,
            name: self.session_name.clone(),
            password: self.password.clone(),
            reserved: Vec::new(),
            application_reserved: self.session_data.clone(),
            instance: if self.instance == Guid::NIL { drawn } else { self.instance },
            application: self.application,
        }
    }
}

/// Leaves out the password and the join data, which may be a secret too.
impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("application", &self.application)
            .field("name", &self.name)
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}
