//! The libFuzzer program for `lanewire_mesh::internal::fuzz::session`, whose source says what an input means.

#![no_main]
lanewire_fuzz::target!(lanewire_mesh::internal::fuzz::session);
