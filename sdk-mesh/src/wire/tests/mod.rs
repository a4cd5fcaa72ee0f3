//! The codecs against their layouts, against the specifications' own packets, and against Wireshark.

mod capture;
mod dissector;
mod layouts;
mod samples;
