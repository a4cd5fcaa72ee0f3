//! Many matches on one port. Each is a server that `lw_server_listen_on` starts. See docs/matches.md.

use std::ffi::{CString, c_char};
use std::time::Duration;

use lanewire::{Certificate, Listener, ServerConfig};

use crate::handles::{self, Object, lw_handle, wrong_kind};
use crate::numbers::millis;
use crate::pointers::{Growing, Out, growing, initialise, optional_text, read_sized, text};
use crate::result::{Failure, Result, c_text, guard, lw_result};
use crate::services::lw_io_thread;

/// The ports, the certificate and the I/O thread that matches share. Nobody polls it. It stops when its handle and
/// all its matches have been destroyed.
pub type lw_listener = lw_handle;

/// A listener's options, which hold for all its matches. Start from `lw_listener_options_init`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_listener_options {
    /// Set by `lw_listener_options_init`.
    pub size: usize,
    /// More URLs to listen at. Each match has a join URL for each.
    pub more_urls: *const *const c_char,
    /// How many there are.
    pub more_url_count: usize,
    /// As in `lw_server_options`.
    pub advertised_host: *const c_char,
    /// As in `lw_server_options`.
    pub certificate: *const c_char,
    /// As in `lw_server_options`.
    pub private_key: *const c_char,
    /// As in `lw_server_options`.
    pub stored_certificate: *const c_char,
    /// As in `lw_server_options`.
    pub allowed_origins: *const *const c_char,
    /// How many there are.
    pub allowed_origin_count: usize,
    /// An I/O thread to share, or 0 to start one.
    pub io_thread: lw_io_thread,
    /// As in `lw_server_options`.
    pub certificate_is_path: u32,
    /// As in `lw_server_options`.
    pub certificate_is_pinned: u32,
    /// As in `lw_server_options`.
    pub allow_insecure: u32,
    /// How long a link may go without a packet.
    pub timeout_ms: u32,
    /// How long a client may take to ask for its match. The match's own `join_timeout_ms` starts then.
    pub join_timeout_ms: u64,
    /// How many connections one address may start in a second, over all matches.
    pub handshakes_per_second: u64,
}

growing!(lw_listener_options);

/// A listener, and the text of its addresses.
pub(crate) struct Listening(Listener, Vec<CString>);

/// Passes on the options that a server and a listener both have, to builders whose methods have the same names.
macro_rules! set_up_listening {
    ($builder:ident, $url:expr, $options:ident) => {
        $builder = $builder.certificate($crate::listener::certificate(
            [$options.certificate, $options.private_key, $options.stored_certificate],
            $options.certificate_is_path,
            $options.certificate_is_pinned,
        )?);
        let more_urls = $crate::pointers::texts($options.more_urls, $options.more_url_count, "more_urls")?;
        for url in $url.into_iter().chain(more_urls) {
            $builder = $builder.listen(url);
        }
        for origin in $crate::pointers::texts(
            $options.allowed_origins,
            $options.allowed_origin_count,
            "allowed_origins",
        )? {
            $builder = $builder.allow_origin(origin);
        }
        if let Some(host) = $crate::pointers::optional_text($options.advertised_host, "advertised_host")? {
            $builder = $builder.advertised_host(host);
        }
        if $options.allow_insecure != 0 {
            $builder = $builder.allow_insecure();
        }
        if $options.io_thread != 0 {
            $builder = $builder.io_thread(&$crate::services::io_thread_of($options.io_thread)?);
        }
    };
}
pub(crate) use set_up_listening;

pub(crate) unsafe fn certificate(
    [chain, key, stored]: [*const c_char; 3],
    is_path: u32,
    is_pinned: u32,
) -> Result<Certificate> {
    match (optional_text(chain, "certificate")?, optional_text(stored, "stored_certificate")?) {
        (None, stored) => Ok(stored.map_or_else(Certificate::self_signed, Certificate::stored)),
        (Some(_), Some(_)) => Err(Failure::argument("set `certificate` or `stored_certificate`, not both")),
        (Some(chain), None) => {
            let key = text(key, "private_key")?;
            let given =
                if is_path == 0 { Certificate::pem(chain, key) } else { Certificate::pem_files(chain, key) };
            Ok(if is_pinned == 0 { given } else { given.pinned() })
        }
    }
}

fn defaults() -> lw_listener_options {
    let config = ServerConfig::default();
    lw_listener_options {
        timeout_ms: millis(config.timeout),
        join_timeout_ms: millis(config.join_timeout).into(),
        handshakes_per_second: config.handshakes_per_second,
        ..lw_listener_options::zeroed()
    }
}

fn find<R>(listener: lw_listener, action: impl FnOnce(&Listening) -> Result<R>) -> Result<R> {
    handles::with(listener, |object| {
        if let Object::Listener(found) = object { action(found) } else { Err(wrong_kind("a listener")) }
    })
}

pub(crate) fn listener_of(handle: lw_listener) -> Result<Listener> {
    find(handle, |found| Ok(found.0.clone()))
}

/// Sets every option to its default. `size` is `sizeof(lw_listener_options)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_listener_options_init(
    options: *mut lw_listener_options,
    size: usize,
) -> lw_result {
    guard(|| initialise(options, size, defaults()))
}

/// Starts a listener at `url`, which has no path, such as "quic://0.0.0.0:7777". `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_listener_listen(
    url: *const c_char,
    options: *const lw_listener_options,
    listener: *mut lw_listener,
) -> lw_result {
    guard(|| {
        let (listener, url) = (Out::one(listener, "listener")?, text(url, "url")?);
        let options = if options.is_null() { defaults() } else { read_sized(options, defaults())? };
        let mut builder = Listener::builder()
            .timeout(Duration::from_millis(options.timeout_ms.into()))
            .join_timeout(Duration::from_millis(options.join_timeout_ms))
            .handshakes_per_second(options.handshakes_per_second);
        set_up_listening!(builder, Some(url), options);
        let started = builder.start()?;
        let addresses = started.addresses().iter().map(|address| c_text(&address.to_string())).collect();
        listener.set(handles::insert(Object::Listener(Listening(started, addresses))))
    })
}

/// Each address and port really bound, from index 0; null past the last. The text lasts as long as the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_listener_address(
    listener: lw_listener,
    index: usize,
    address: *mut *const c_char,
) -> lw_result {
    guard(|| {
        let address = Out::one(address, "address")?;
        find(listener, |found| address.set(found.1.get(index).map_or(std::ptr::null(), |text| text.as_ptr())))
    })
}
