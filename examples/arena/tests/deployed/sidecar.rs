//! A stand-in for the Agones sidecar, on a loopback port that it holds from first to last. A test fails if it
//! rejects a call.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use socket2::{Domain, Socket, Type};

use crate::description;

/// The node's, as the GameServer has them. They are compared, and never dialled.
pub(crate) const PUBLIC: &str = "203.0.113.7:7042";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mood {
    Well,
    /// Accepts writes, and has yet to store them.
    Slow,
    /// Hangs up, as one that has died.
    Down,
    /// Never answers.
    Hung,
    /// Answers every call with this status and body.
    Broken(u16, &'static str),
    Gone,
}

pub(crate) struct State {
    pub(crate) mood: Mood,
    pub(crate) game_server: Value,
    /// The path of each call that arrived, in any mood.
    calls: Vec<String>,
    rejected: Vec<String>,
    allocations: u32,
}

pub(crate) struct Sidecar {
    pub(crate) port: u16,
    socket: Socket,
    state: Arc<Mutex<State>>,
}

impl Sidecar {
    pub(crate) fn start() -> Self {
        let sidecar = Self::late();
        sidecar.listen();
        sidecar
    }

    /// Refuses connections until it is told to listen.
    pub(crate) fn late() -> Self {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        socket.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into()).unwrap();
        let (address, port) = PUBLIC.split_once(':').unwrap();
        let game_server = json!({
            "object_meta": { "name": "arena-x7", "deletion_timestamp": "0", "labels": {}, "annotations": {} },
            "spec": { "health": { "disabled": false, "period_seconds": 5 } },
            "status": {
                "state": "Scheduled",
                "address": address,
                "ports": [{ "name": "game", "port": port.parse::<u16>().unwrap() }],
                "counters": { "players": { "count": "0", "capacity": "2" } },
            },
        });
        let state = State { mood: Mood::Well, game_server, calls: vec![], rejected: vec![], allocations: 0 };
        let port = socket.local_addr().unwrap().as_socket().unwrap().port();
        Self { port, socket, state: Arc::new(Mutex::new(state)) }
    }

    pub(crate) fn listen(&self) {
        self.socket.listen(16).unwrap();
        let (listener, state) = (TcpListener::from(self.socket.try_clone().unwrap()), self.state.clone());
        thread::spawn(move || {
            for stream in listener.incoming() {
                let state = state.clone();
                if lock(&state).mood == Mood::Gone {
                    return;
                }
                thread::spawn(move || serve(&mut BufReader::new(stream.ok()?), &state));
            }
        });
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(crate) fn calls(&self, path: &str) -> usize {
        self.state().calls.iter().filter(|call| *call == path).count()
    }

    pub(crate) fn is(&self, state: &str) -> bool {
        self.state().game_server["status"]["state"] == state
    }

    pub(crate) fn join_url(&self) -> Option<String> {
        let state = self.state();
        state.game_server["object_meta"]["annotations"]["agones.dev/sdk-join-url"].as_str().map(str::to_owned)
    }

    pub(crate) fn counts(&self, players: usize) -> bool {
        self.state().game_server["status"]["counters"]["players"]["count"] == json!(players.to_string())
    }

    /// What an allocator does.
    pub(crate) fn allocate(&self, map: &str) {
        let mut state = self.state();
        state.game_server["object_meta"]["labels"]["map"] = map.into();
        state.game_server["object_meta"]["annotations"]["party"] = "Ada, Bö".into();
        state.allocate();
    }
}

impl Drop for Sidecar {
    fn drop(&mut self) {
        self.state().mood = Mood::Gone;
        _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
        let rejected = self.state().rejected.clone();
        assert!(thread::panicking() || rejected.is_empty(), "{rejected:?}");
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn serve(stream: &mut BufReader<TcpStream>, state: &Mutex<State>) -> Option<()> {
    loop {
        let (mut head, mut headers) = (String::new(), [httparse::EMPTY_HEADER; 16]);
        while !head.ends_with("\r\n\r\n") {
            stream.read_line(&mut head).ok().filter(|length| *length > 0)?;
        }
        let mut request = httparse::Request::new(&mut headers);
        request.parse(head.as_bytes()).unwrap();
        let header = |name| {
            let found = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
            found.map(|header| str::from_utf8(header.value).unwrap())
        };
        let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
        stream.read_exact(&mut body).ok()?;
        let (method, path) = (request.method?, request.path?);

        let mut locked = lock(state);
        locked.calls.push(path.into());
        let (status, answer) = match locked.mood {
            Mood::Well | Mood::Slow => match locked.answer(method, path, header("content-type"), &body) {
                Ok(answer) => (200, answer.to_string()),
                Err(cause) => {
                    locked.rejected.push(format!("{method} {path}: {cause}"));
                    (400, json!({ "code": 3, "message": cause }).to_string())
                }
            },
            Mood::Broken(status, answer) => (status, answer.into()),
            Mood::Down | Mood::Gone => return None,
            Mood::Hung => {
                drop(locked);
                while lock(state).mood == Mood::Hung {
                    thread::sleep(Duration::from_millis(10));
                }
                return None;
            }
        };
        drop(locked);
        let response = format!("HTTP/1.1 {status} \r\nContent-Length: {}\r\n\r\n{answer}", answer.len());
        stream.get_mut().write_all(response.as_bytes()).ok()?;
    }
}

impl State {
    fn answer(&mut self, method: &str, path: &str, kind: Option<&str>, body: &[u8]) -> Result<Value, String> {
        let body: Option<Value> = match (body, kind) {
            ([], _) => None,
            (_, Some("application/json")) => Some(serde_json::from_slice(body).map_err(|e| e.to_string())?),
            _ => return Err(format!("the body's type is {kind:?}")),
        };
        let shape = description::check_request(method, path, body.as_ref())?;
        let before = self.game_server.clone();
        let answer = self.apply(path, &body.unwrap_or_default())?;
        if self.mood == Mood::Slow {
            self.game_server = before;
        }
        description::check(&shape, &answer)?;
        Ok(answer)
    }

    fn apply(&mut self, path: &str, body: &Value) -> Result<Value, String> {
        match path {
            "/gameserver" => return Ok(self.game_server.clone()),
            "/health" => {}
            // As the real one, it takes even an allocated GameServer back.
            "/ready" => self.game_server["status"]["state"] = "Ready".into(),
            "/allocate" => self.allocate(),
            "/shutdown" => self.game_server["status"]["state"] = "Shutdown".into(),
            "/metadata/annotation" => {
                let key = body["key"].as_str().unwrap_or_default();
                // The sidecar checks the key that it is given, and Kubernetes the one with the prefix.
                let name = format!("sdk-{key}");
                if !is_kubernetes_name(key) || !is_kubernetes_name(&name) {
                    return Err(format!("invalid annotation key {key:?}"));
                }
                self.game_server["object_meta"]["annotations"][format!("agones.dev/{name}")] =
                    body["value"].clone();
            }
            _ => {
                let name = path.strip_prefix("/v1beta1/counters/").ok_or("the stand-in lacks this call")?;
                let counter =
                    self.game_server["status"]["counters"].get_mut(name).ok_or("counter not found")?;
                let number = |value: &Value| value.as_str().and_then(|text| text.parse::<u64>().ok());
                if number(&body["count"]).is_none_or(|count| Some(count) > number(&counter["capacity"])) {
                    return Err("the count is out of range".into());
                }
                counter["count"] = body["count"].clone();
                return Ok(counter.clone());
            }
        }
        Ok(json!({}))
    }

    fn allocate(&mut self) {
        self.allocations += 1;
        self.game_server["status"]["state"] = "Allocated".into();
        self.game_server["object_meta"]["annotations"]["agones.dev/last-allocated"] =
            format!("2026-01-01T00:00:{:02}Z", self.allocations).into();
    }
}

fn is_kubernetes_name(name: &str) -> bool {
    let plain = |character: char| character.is_ascii_alphanumeric();
    name.len() <= 63
        && name.starts_with(plain)
        && name.ends_with(plain)
        && name.chars().all(|character| plain(character) || "-_.".contains(character))
}

#[test]
fn the_stand_in_rejects_what_agones_does() {
    let (sidecar, long) = (Sidecar::late(), json!({ "key": "k".repeat(60) }).to_string());
    let (annotation, counter) = ("/metadata/annotation", "/v1beta1/counters/players");
    for (method, path, body, cause) in [
        ("POST", "/healthz", "{}", "there is no POST"),
        ("GET", "/ready", "", "there is no GET"),
        ("POST", "/alpha/player/connect", "{}", "there is no POST"),
        ("POST", "/health", "", "body is missing"),
        ("POST", "/ready", "[]", "not of type object"),
        ("GET", "/gameserver", "{}", "has no body"),
        ("PUT", annotation, r#"{"name": "a"}"#, "no field name"),
        ("PUT", annotation, r#"{"key": "a", "value": 1}"#, "not of type string"),
        ("PUT", annotation, r#"{"key": "lanewire.dev/url"}"#, "invalid annotation key"),
        ("PUT", annotation, r#"{"key": "url-"}"#, "invalid annotation key"),
        ("PUT", annotation, &long, "invalid annotation key"),
        ("PUT", counter, r#"{"count": "1"}"#, "there is no PUT"),
        ("PATCH", counter, r#"{"count": 1}"#, "not of type int64"),
        ("PATCH", counter, r#"{"count": "one"}"#, "int64"),
        ("PATCH", counter, r#"{"count": "3"}"#, "out of range"),
        ("PATCH", "/v1beta1/counters/rooms", r#"{"count": "1"}"#, "not found"),
    ] {
        let error =
            sidecar.state().answer(method, path, Some("application/json"), body.as_bytes()).unwrap_err();
        assert!(error.contains(cause), "{method} {path} {body}: {error}");
    }
}
