//! Names the figures, and writes them in the OpenMetrics text format.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, MetricEncoder, NoLabelSet, text};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;

use super::Servers;
use super::figures::{CALL_REASONS, Figure, Figures, TICK_BOUNDS};
use super::recorder::TRAFFIC;
use crate::driver::lock;

type Plain = (&'static str, &'static str, fn(&Figures) -> &Figure);
type ByReason = (&'static str, &'static str, fn(&Figures) -> Vec<(String, u64)>);

const GAUGES: [Plain; 4] = [
    ("peers", "Peers that hold a seat, with those that are away", |it| &it.peers),
    ("peers_away", "Peers that have lost their link and may resume", |it| &it.away),
    ("peers_joining", "Connections that have not yet joined", |it| &it.joining),
    ("entities", "Entities in the world", |it| &it.entities),
];

const COUNTERS: [Plain; 2] = [
    ("joins", "Peers that joined", |it| &it.joins),
    ("resumes", "Peers that came back to their seat", |it| &it.resumes),
];

const DROPS: [ByReason; 3] = [
    ("closes", "Sessions that ended, by close code", |it| it.closes.counts()),
    ("joins_failed", "Clients that said hello and did not join, by close code", |it| {
        it.joins_failed.counts()
    }),
    ("calls_refused", "Calls from peers that were dropped", |it| {
        CALL_REASONS.iter().zip(&it.calls_refused).map(|(name, n)| (name.to_string(), n.get())).collect()
    }),
];

pub(super) fn registry(servers: Servers) -> Registry {
    let mut registry = Registry::with_prefix("lanewire");
    registry.register_collector(Box::new(AllServers(servers)));
    registry
}

pub(super) fn page(registry: &Registry) -> String {
    let mut page = String::new();
    text::encode(&mut page, registry).expect("a string takes any text");
    page
}

#[derive(Debug)]
struct AllServers(Servers);

impl Collector for AllServers {
    fn encode(&self, mut out: DescriptorEncoder) -> fmt::Result {
        let servers: Vec<(String, Arc<Figures>)> = lock(&self.0).clone().into_iter().collect();
        let mut family = |name, help, kind, write: &dyn Fn(&Figures, &mut MetricEncoder) -> fmt::Result| {
            let mut family = out.encode_descriptor(name, help, None, kind)?;
            servers.iter().try_for_each(|(name, figures)| {
                write(figures, &mut family.encode_family(&[("match", name.as_str())])?)
            })
        };
        for (name, help, read) in GAUGES {
            family(name, help, MetricType::Gauge, &|it, out| out.encode_gauge(&read(it).get()))?;
        }
        for (name, help, read) in COUNTERS {
            family(name, help, MetricType::Counter, &|it, out| counter(out, read(it).get()))?;
        }
        for (index, (name, help, _)) in TRAFFIC.into_iter().enumerate() {
            family(name, help, MetricType::Counter, &|it, out| counter(out, it.traffic[index].get()))?;
        }
        family("tick_seconds", "The time that ending a tick takes", MetricType::Histogram, &ticks)?;
        for (name, help, read) in DROPS {
            let mut family = out.encode_descriptor(name, help, None, MetricType::Counter)?;
            for (name, figures) in &servers {
                for (reason, count) in read(figures).iter().filter(|(_, count)| *count > 0) {
                    let labels = [("match", name.as_str()), ("reason", reason.as_str())];
                    counter(&mut family.encode_family(&labels)?, *count)?;
                }
            }
        }
        let listeners: BTreeMap<_, _> = servers.iter().flat_map(|it| it.1.listeners.clone()).collect();
        let help = "Handshakes turned away for passing their address's limits";
        let mut family = out.encode_descriptor("handshakes_refused", help, None, MetricType::Counter)?;
        listeners.iter().try_for_each(|(address, newcomers)| {
            counter(&mut family.encode_family(&[("listener", address.to_string())])?, newcomers.refused())
        })
    }
}

fn counter(out: &mut MetricEncoder, value: u64) -> fmt::Result {
    out.encode_counter::<NoLabelSet, _, u64>(&value, None)
}

/// The count is the sum of the buckets as they were read, so the two agree while a tick is being counted.
fn ticks(figures: &Figures, out: &mut MetricEncoder) -> fmt::Result {
    let buckets: Vec<_> = TICK_BOUNDS.into_iter().zip(figures.ticks.iter().map(Figure::get)).collect();
    let (seconds, count) = (figures.tick_nanos.get() as f64 / 1e9, buckets.iter().map(|it| it.1).sum());
    out.encode_histogram::<NoLabelSet>(seconds, count, &buckets, None)
}
