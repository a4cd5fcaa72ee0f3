//! What the client's and the server's events share, as the arrays and objects that `core.ts` declares.

use js_sys::{Array, Uint8Array};
use lanewire_core::link::{CloseCode, Disconnect, Origin, Reason};
use lanewire_core::schema::{FieldSet, Schema};
use lanewire_core::session::Message;
use lanewire_core::{Call, PeerStats, Reply, Traffic, Usage};
use wasm_bindgen::prelude::*;

use crate::error::Thrown;
use crate::js::{self, list};
use crate::value::{Js, fields_to_js};

/// A request that waits for its answer.
#[wasm_bindgen]
pub struct Request(pub(crate) Call);

pub(crate) fn call(call: Call, schema: &Schema) -> JsValue {
    let def = &schema.rpcs()[call.rpc().index()];
    let (args, entity) = (fields_to_js(call.args(), &def.args), call.entity().map(js::entity_number));
    let (rpc, caller, tick) = (call.rpc().index(), js::peer_number(call.caller()), call.tick().0 as f64);
    let view = call.view_tick();
    list!["call", rpc, args, entity, caller, tick, def.returns.as_ref().map(|_| Request(call)), view]
}

pub(crate) fn reply(reply: &Reply) -> JsValue {
    let result = reply.result::<Js>();
    let succeeded = result.is_ok();
    list![
        "reply",
        reply.id().to_bits() as f64,
        succeeded,
        result.map_or_else(|error| Thrown::from(error).into(), |value| value.0)
    ]
}

pub(crate) fn message(message: &Message) -> JsValue {
    list!["message", message.lane.index(), Uint8Array::from(&message.data[..]), js::peer_number(message.from)]
}

pub(crate) fn field_numbers(fields: &FieldSet) -> Array {
    fields.iter().map(|field| JsValue::from(field.index())).collect()
}

/// `code` is one of the game's own.
pub(crate) fn reason(standard: CloseCode, code: Option<u16>, text: &str) -> Reason {
    Reason::new(code.map_or(standard, CloseCode::game), text)
}

pub(crate) fn disconnect(why: &Disconnect) -> JsValue {
    let origin = match why.origin {
        Origin::Local => "local",
        Origin::Remote => "remote",
        _ => "link",
    };
    let properties = [
        ("code", why.code.number().into()),
        ("gameCode", why.code.as_game().into()),
        ("text", (&why.text).into()),
        ("origin", origin.into()),
        ("flushed", why.flushed.into()),
        ("description", why.to_string().into()),
    ];
    js::object(&mut properties.into_iter())
}

fn numbers<'a>(names: &'a str, values: &[u64]) -> impl Iterator<Item = (&'a str, JsValue)> {
    names.split(' ').zip(values.iter().map(|value| JsValue::from(*value as f64)))
}

pub(crate) fn usage(usage: Usage) -> JsValue {
    js::object(&mut numbers("count bytes", &[usage.count, usage.bytes]))
}

fn traffic(traffic: &Traffic) -> JsValue {
    let Traffic { messages_sent, messages_received, payload_bytes_sent, payload_bytes_received, .. } =
        *traffic;
    let Traffic { wire_bytes_sent, wire_bytes_received, queued_bytes, dropped, lost, .. } = *traffic;
    js::object(&mut numbers(
        "messagesSent messagesReceived payloadBytesSent payloadBytesReceived wireBytesSent wireBytesReceived \
         queuedBytes dropped lost",
        &[
            messages_sent,
            messages_received,
            payload_bytes_sent,
            payload_bytes_received,
            wire_bytes_sent,
            wire_bytes_received,
            queued_bytes as u64,
            dropped,
            lost,
        ],
    ))
}

pub(crate) fn stats(stats: &PeerStats, schema: &Schema) -> JsValue {
    let mut lanes = schema.lanes().iter().zip(&stats.lanes).map(|(def, lane)| (&*def.name, traffic(lane)));
    let PeerStats {
        packets_sent, packets_lost, wire_bytes_sent, wire_bytes_received, datagrams_dropped, ..
    } = *stats;
    let counts = [packets_sent, packets_lost, wire_bytes_sent, wire_bytes_received, datagrams_dropped];
    let rest = [
        ("transport", stats.transport.name().into()),
        ("rttMs", js::to_millis(stats.rtt).into()),
        ("loss", stats.loss.into()),
        ("snapshotRate", stats.snapshot_rate.into()),
        ("silentForMs", js::to_millis(stats.silent_for).into()),
        ("state", traffic(&stats.state)),
        ("calls", traffic(&stats.calls)),
        ("lanes", js::object(&mut lanes)),
    ];
    js::object(
        &mut numbers("packetsSent packetsLost wireBytesSent wireBytesReceived datagramsDropped", &counts)
            .chain(rest),
    )
}
