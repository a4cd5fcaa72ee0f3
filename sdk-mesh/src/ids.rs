//! The names of applications, sessions, players, groups and requests.

use std::fmt;
use std::str::FromStr;

use uuid::Uuid;

use crate::Error;

/// Names an application, or one session of it. It is written `61ef80da-691b-4247-9add-1c7bed2bc13e`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Guid(Uuid);

impl Guid {
    /// All zeros, which on the wire stands for any.
    pub(crate) const NIL: Self = Self(Uuid::nil());

    /// The GUID whose 32 hexadecimal digits are those of `value`.
    pub const fn from_u128(value: u128) -> Self {
        Self(Uuid::from_u128(value))
    }

    /// The number with the same hexadecimal digits.
    pub const fn to_u128(self) -> u128 {
        self.0.as_u128()
    }

    /// Reads the layout of the wire, which is that of Windows' `GUID` and of .NET's `Guid.ToByteArray`.
    pub const fn from_windows_bytes(bytes: [u8; 16]) -> Self {
        Self(Uuid::from_bytes_le(bytes))
    }

    /// The inverse of [`from_windows_bytes`](Self::from_windows_bytes).
    pub const fn to_windows_bytes(self) -> [u8; 16] {
        self.0.to_bytes_le()
    }

    pub(crate) const fn from_random(bytes: [u8; 16]) -> Self {
        Self(uuid::Builder::from_random_bytes(bytes).into_uuid())
    }

    /// The DPNID of the entry in slot `index` that the operation `version` of this session creates.
    pub(crate) fn dpnid(self, version: u32, index: u32) -> u32 {
        (version << INDEX_BITS | index) ^ self.0.as_fields().0
    }

    /// The slot of one of this session's DPNIDs.
    pub(crate) fn index_of(self, dpnid: u32) -> u32 {
        (dpnid ^ self.0.as_fields().0) & ((1 << INDEX_BITS) - 1)
    }
}

const INDEX_BITS: u32 = 20;

/// Takes either case, with or without braces.
impl FromStr for Guid {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Uuid::try_parse(text).map(Self).map_err(|_| Error::Guid(text.into()))
    }
}

impl fmt::Display for Guid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Guid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $format:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// The id with this number.
            pub const fn from_bits(bits: u32) -> Self {
                Self(bits)
            }

            /// The id's number, which is never 0.
            pub const fn to_bits(self) -> u32 {
                self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, $format, self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

id! {
    /// A player's DPNID. It is the same at every peer, and outlasts a change of host.
    PlayerId, "player {:08x}"
}

id! {
    /// A group's DPNID. It is the same at every peer, and outlasts a change of host.
    GroupId, "group {:08x}"
}

id! {
    /// Pairs a call with its [`Event::Completed`](crate::Event::Completed), or a question with its answer.
    RequestId, "request {}"
}
