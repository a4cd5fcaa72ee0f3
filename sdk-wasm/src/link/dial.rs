//! Starts a connection: WebTransport at once, and the fallback if that fails or is slow.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use js_sys::Function;
use lanewire_core::link::{CloseCode, JoinUrl, LinkLimits, Reason, Redial, Scheme};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::line::{BrowserLink, Line};
use super::{sleep, websocket, webtransport};
use crate::client::{self, ClientCore};
use crate::error::Result;
use crate::{js, schema};

/// Blocked UDP hangs and does not fail. This covers a handshake over most paths.
const FALLBACK_DELAY: Duration = Duration::from_millis(800);

/// Starts a client. `options` is `ConnectOptions` of `connect.ts`, and `wake` is called when there is
/// something to poll.
#[wasm_bindgen]
#[expect(unreachable_pub, reason = "JavaScript calls it")]
pub fn dial(url: &str, description: &JsValue, options: &JsValue, wake: Function) -> Result<ClientCore> {
    let url: JoinUrl = url.parse()?;
    let schema = (!description.is_undefined()).then(|| schema::from_js(description)).transpose()?;
    let config = client::config(options);
    let limits = LinkLimits { timeout: config.timeout, ..LinkLimits::default() };
    let flag = |name| js::property(options, name).and_then(|value| value.as_bool());
    let (allow_insecure, has_fallback) =
        (flag("allowInsecure").unwrap_or(false), flag("fallback").unwrap_or(true));
    let delay = js::number(options, "fallbackDelayMs").map_or(FALLBACK_DELAY, js::from_millis);
    let path = url.path().to_owned();
    let start = move || {
        let race = Rc::new(Race {
            line: Line::new(limits, wake.clone()),
            allow_insecure,
            pinned: !url.pins().is_empty(),
            fallback: RefCell::new(url.fallback().filter(|_| has_fallback).cloned()),
            running: Cell::new(0),
            failures: RefCell::default(),
        });
        let link = BrowserLink::new(race.line.clone());
        race.clone().attempt(url.clone());
        spawn_local(race.supervise(delay, limits.timeout));
        link
    };
    ClientCore::new(schema, config, &path, || Ok(Box::new(Redial::new(start(), move || Ok(start())))))
}

struct Race {
    line: Line,
    allow_insecure: bool,
    pinned: bool,
    /// Until it is started.
    fallback: RefCell<Option<JoinUrl>>,
    running: Cell<u32>,
    failures: RefCell<Vec<String>>,
}

impl Race {
    /// The first attempt to open takes the line. So only the winner sends the hello.
    fn attempt(self: Rc<Self>, url: JoinUrl) {
        self.running.set(self.running.get() + 1);
        spawn_local(async move {
            let result = match url.scheme() {
                Scheme::Quic => webtransport::connect(&self.line, &url).await,
                scheme @ (Scheme::Gns | Scheme::Enet) => Err(format!(
                    "a browser cannot use {}://, which needs a UDP socket; use the server's quic:// or wss:// URL",
                    scheme.name()
                )),
                Scheme::Ws if !self.allow_insecure => {
                    Err("the WebSocket is plain ws://, which is not encrypted and needs `allowInsecure`"
                        .into())
                }
                Scheme::Wss if self.pinned && !self.allow_insecure => {
                    Err("a browser cannot hold a WebSocket to the URL's pin, so that needs `allowInsecure`"
                        .into())
                }
                _ => websocket::connect(&self.line, &url).await,
            };
            let Err(failure) = result else { return };
            self.failures.borrow_mut().push(failure);
            self.running.set(self.running.get() - 1);
            self.start_fallback();
            if self.running.get() == 0 {
                self.give_up(CloseCode::UNREACHABLE);
            }
        });
    }

    fn start_fallback(self: &Rc<Self>) {
        if let Some(url) = self.fallback.take().filter(|_| self.line.is_dialling()) {
            self.clone().attempt(url);
        }
    }

    async fn supervise(self: Rc<Self>, delay: Duration, timeout: Duration) {
        sleep(delay.min(timeout), &|| self.line.is_dialling()).await;
        self.start_fallback();
        sleep(timeout.saturating_sub(delay), &|| self.line.is_dialling()).await;
        let text = "the server did not answer in time; it may be down, or this network may block UDP";
        self.failures.borrow_mut().insert(0, text.into());
        self.give_up(CloseCode::TIMEOUT);
    }

    fn give_up(&self, code: CloseCode) {
        if self.line.is_dialling() {
            self.line.lost(Reason::new(code, self.failures.borrow().join("; and ")));
        }
    }
}
