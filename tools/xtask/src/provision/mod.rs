//! Finds or installs the tools that the tasks need. A tool that cannot be had is an error that says what
//! to install.

pub(crate) mod actionlint;
mod apt;
pub(crate) mod browsers;
mod cache;
pub(crate) mod cargo_fuzz;
pub(crate) mod cmake;
mod conda;
pub(crate) mod dotnet;
pub(crate) mod gns;
pub(crate) mod kotlin;
pub(crate) mod libenet;
pub(crate) mod node;
pub(crate) mod python;
pub(crate) mod rust;
pub(crate) mod tshark;
