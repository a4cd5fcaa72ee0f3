//! The libFuzzer program for `lanewire::internal::fuzz::server`, whose source says what an input means.

#![no_main]
lanewire_fuzz::target!(lanewire::internal::fuzz::server);
