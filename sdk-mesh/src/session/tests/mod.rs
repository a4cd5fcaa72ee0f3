//! Meshes in virtual time, on the core's faulty network.

mod admission;
mod groups;
mod integrity;
mod messages;
mod migration;
mod mirror;
mod network;
mod seeded;
