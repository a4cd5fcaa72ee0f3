//! A small top-down shooter: an authoritative server, and bots that join it as any player would. A kill scores a
//! point, and holding the flag when a round ends scores five.
//!
//! Start with `arena.toml`, the schema, and then read [`game`], which is the server's side of a session, and
//! [`bots`], which is a client's. [`pilot`] hides the lag, with the [`step`] function that both sides share. The
//! browser's side is `web/src/net.ts` and `web/src/pilot.ts`.

pub mod bots;
mod combat;
mod flag;
pub mod game;
pub mod lifetime;
mod map;
pub mod page;
pub mod pilot;
pub mod protocol;
pub mod step;
