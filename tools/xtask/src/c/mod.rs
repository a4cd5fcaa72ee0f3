//! The C ABI: its header, its libraries, its archive and their checks.

pub(crate) mod archive;
pub(crate) mod checks;
pub(crate) mod compile;
pub(crate) mod header;
pub(crate) mod libenet;
mod libraries;

pub(crate) use compile::match_program;
pub(crate) use libraries::{libraries, libraries_with, stage_program};
