//! The libFuzzer program for `lanewire::internal::fuzz::schema_file`, whose source says what an input means.

#![no_main]
lanewire_fuzz::target!(lanewire::internal::fuzz::schema_file);
