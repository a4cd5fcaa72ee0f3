//! Join tickets, presented over real sockets.

mod door;
mod options;
mod others;
mod refusals;
mod secrecy;
