//! The calls of the sidecar's REST API, as `sdk.swagger.json` and `beta.swagger.json` describe them.

use std::time::Duration;

use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::{Method, Request};

use super::AgonesError;
use super::game_server::GameServer;

/// For each step of a call: connecting, sending and receiving.
const TIMEOUT: Duration = Duration::from_secs(2);
/// More than Kubernetes stores of one object.
const MAX_ANSWER_BYTES: u64 = 4 << 20;

pub(super) struct Sidecar {
    agent: Agent,
    port: u16,
}

impl Sidecar {
    pub(super) fn new(port: u16) -> Self {
        // One timeout over the whole call would cost a thread each time, to look up the address.
        let config = Agent::config_builder()
            .timeout_connect(Some(TIMEOUT))
            .timeout_send_request(Some(TIMEOUT))
            .timeout_send_body(Some(TIMEOUT))
            .timeout_recv_response(Some(TIMEOUT))
            .timeout_recv_body(Some(TIMEOUT))
            // A pod may have `HTTP_PROXY` set for other traffic. These calls never leave it.
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false);
        Self { agent: config.build().into(), port }
    }

    pub(super) fn game_server(&self) -> Result<GameServer, AgonesError> {
        let answer = self.call(Method::GET, "/gameserver", None)?;
        serde_json::from_slice(&answer).map_err(|error| AgonesError::Failed {
            call: "GET /gameserver".into(),
            cause: format!("its answer is not a GameServer: {error}"),
        })
    }

    /// For the calls that have no arguments.
    pub(super) fn post(&self, path: &str) -> Result<(), AgonesError> {
        self.call(Method::POST, path, Some(json!({}))).map(drop)
    }

    pub(super) fn annotate(&self, key: &str, value: &str) -> Result<(), AgonesError> {
        self.call(Method::PUT, "/metadata/annotation", Some(json!({ "key": key, "value": value }))).map(drop)
    }

    pub(super) fn set_counter(&self, name: &str, count: u64) -> Result<(), AgonesError> {
        let body = json!({ "count": count.to_string() });
        self.call(Method::PATCH, &format!("/v1beta1/counters/{name}"), Some(body)).map(drop)
    }

    fn call(&self, method: Method, path: &str, body: Option<Value>) -> Result<Vec<u8>, AgonesError> {
        let failed = |cause| AgonesError::Failed { call: format!("{method} {path}"), cause };
        let (status, answer) = self.exchange(&method, path, body).map_err(|error| match error {
            ureq::Error::BodyExceedsLimit(limit) => failed(format!("its answer is over {limit} bytes")),
            error => AgonesError::Unreachable { port: self.port, cause: error.to_string() },
        })?;
        if status == 200 {
            return Ok(answer);
        }
        let error: Value = serde_json::from_slice(&answer).unwrap_or_default();
        let message = error["message"].as_str().unwrap_or("no message");
        Err(failed(format!("status {status}: {}", String::from_iter(message.escape_debug().take(400)))))
    }

    fn exchange(
        &self,
        method: &Method,
        path: &str,
        body: Option<Value>,
    ) -> Result<(u16, Vec<u8>), ureq::Error> {
        let request = Request::builder().method(method).uri(format!("http://127.0.0.1:{}{path}", self.port));
        let mut response = match body {
            Some(body) => {
                self.agent.run(request.header("Content-Type", "application/json").body(body.to_string())?)
            }
            None => self.agent.run(request.body(())?),
        }?;
        let answer = response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec()?;
        Ok((response.status().as_u16(), answer))
    }
}
