//! The packets that need no connection: the search of [MC-DPLHP], and the path test of [MC-DPLNAT].

use ring::digest;

use super::decode;
use super::fields::{Reader, Writer};
use super::message::Description;
use crate::{Guid, PlayerId};

/// No frame of the reliable layer starts with this byte.
const LEAD: u8 = 0;

const QUERY: u8 = 2;
const RESPONSE: u8 = 3;
const PATH_TEST: u8 = 5;

const ONE_APPLICATION: u8 = 1;
const ANY_APPLICATION: u8 = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Connectionless {
    /// Asks hosts, of one application or of any, to describe their sessions.
    Query { token: u16, application: Option<Guid>, data: Vec<u8> },
    /// Answers the query with this token. The description's password and reserved bytes do not travel.
    Response { token: u16, data: Vec<u8>, description: Description },
    /// Opens a joiner's NAT for an older peer, which knows it by its [key](path_test_key).
    PathTest { id: u16, key: u64 },
}

impl Connectionless {
    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        let &[LEAD, command, low, high, ref body @ ..] = bytes else { return None };
        let token = u16::from_le_bytes([low, high]);
        Some(match (command, body) {
            (QUERY, [ONE_APPLICATION, rest @ ..]) => {
                let mut from = Reader::new(rest);
                Self::Query { token, application: Some(from.guid()?), data: from.tail() }
            }
            (QUERY, [ANY_APPLICATION, data @ ..]) => {
                Self::Query { token, application: None, data: data.to_vec() }
            }
            (RESPONSE, _) => {
                let from = &mut Reader::new(body);
                Self::Response { token, data: from.blob()?, description: public(decode::description(from)?) }
            }
            (PATH_TEST, _) => Self::PathTest { id: token, key: u64::from_le_bytes(*body.first_chunk()?) },
            _ => return None,
        })
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let head = |command: u8, token: &u16| [LEAD, command, *token as u8, (token >> 8) as u8];
        match self {
            Self::Query { token, application: Some(application), data } => {
                [&head(QUERY, token)[..], &[ONE_APPLICATION], &application.to_windows_bytes(), data].concat()
            }
            Self::Query { token, application: None, data } => {
                [&head(QUERY, token)[..], &[ANY_APPLICATION], data].concat()
            }
            Self::Response { token, data, description } => {
                let description = public(description.clone());
                let mut to = Writer::default();
                to.blob(data).description(&description);
                to.finish_with_first_blob_last(&head(RESPONSE, token))
            }
            Self::PathTest { id, key } => [&head(PATH_TEST, id)[..], &key.to_le_bytes()].concat(),
        }
    }
}

/// What a stranger may know of a session.
fn public(description: Description) -> Description {
    Description { password: String::new(), reserved: Vec::new(), ..description }
}

/// Names the connection that `older` is to make to `joiner`.
pub(crate) fn path_test_key(joiner: PlayerId, older: PlayerId, application: Guid, instance: Guid) -> u64 {
    let mut input = Writer::default();
    input.words(&[joiner.0, older.0]).guid(application).guid(instance);
    let hash = digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, &input.finish(&[]));
    u64::from_le_bytes(*hash.as_ref().first_chunk().expect("SHA-1 has 20 bytes"))
}
