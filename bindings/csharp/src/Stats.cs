// The figures of a session, of its lanes and of a schema's items.

using System;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>The figures of one session, as of the last tick or flush. Counters run from its start.</summary>
    public readonly struct PeerStats
    {
        private readonly lw_stats raw;

        internal PeerStats(lw_stats raw) => this.raw = raw;

        /// <summary>The link in use: "quic", "webtransport", "websocket", "gns", "enet" or "memory".</summary>
        public unsafe string Transport => Utf8.Read(raw.transport);
        /// <summary>The smoothed round trip.</summary>
        public TimeSpan Rtt => Units.FromMicroseconds(raw.rtt_us);
        /// <summary>The share of packets sent in the last few seconds that were lost, from 0 to 1.</summary>
        public double Loss => raw.loss;
        /// <summary>Packets put on the wire.</summary>
        public ulong PacketsSent => raw.packets_sent;
        /// <summary>Of those, the ones known to be lost.</summary>
        public ulong PacketsLost => raw.packets_lost;
        /// <summary>Bytes put on the wire, without IP and UDP headers.</summary>
        public ulong WireBytesSent => raw.wire_bytes_sent;
        /// <summary>Bytes taken from the wire.</summary>
        public ulong WireBytesReceived => raw.wire_bytes_received;
        /// <summary>Datagrams that the link dropped on this side because a queue was full.</summary>
        public ulong DatagramsDropped => raw.datagrams_dropped;
        /// <summary>How long the other side's game has sent nothing. Two seconds or more is a stall or an outage.</summary>
        public TimeSpan SilentFor => Units.FromMicroseconds(raw.silent_for_us);
        /// <summary>On a server, the entities that wait for their turn in this peer's budget.</summary>
        public ulong PendingEntities => raw.pending_entities;
        /// <summary>On a server, the snapshots a second that this peer's link now allows.</summary>
        public double SnapshotRate => raw.snapshot_rate;
    }

    /// <summary>What one item of the schema has cost: on a server for all peers together, on a client for its session.</summary>
    public readonly struct Usage
    {
        internal Usage(lw_usage raw) => (Count, Bytes) = (raw.count, raw.bytes);

        /// <summary>Records, values or calls.</summary>
        public ulong Count { get; }
        /// <summary>Their bytes.</summary>
        public ulong Bytes { get; }
    }

    /// <summary>The figures of one lane, of state or of calls.</summary>
    public readonly struct Traffic
    {
        private readonly lw_traffic raw;

        internal Traffic(lw_traffic raw) => this.raw = raw;

        /// <summary>Messages accepted for sending.</summary>
        public ulong MessagesSent => raw.messages_sent;
        /// <summary>Messages received.</summary>
        public ulong MessagesReceived => raw.messages_received;
        /// <summary>The bytes of the messages accepted for sending.</summary>
        public ulong PayloadBytesSent => raw.payload_bytes_sent;
        /// <summary>The bytes of the messages received.</summary>
        public ulong PayloadBytesReceived => raw.payload_bytes_received;
        /// <summary>Bytes handed to the link, with Lanewire's framing.</summary>
        public ulong WireBytesSent => raw.wire_bytes_sent;
        /// <summary>Bytes taken from the link, with Lanewire's framing.</summary>
        public ulong WireBytesReceived => raw.wire_bytes_received;
        /// <summary>Bytes that wait to be sent or, if reliable, to be confirmed.</summary>
        public ulong QueuedBytes => raw.queued_bytes;
        /// <summary>Unreliable messages dropped on this side because they waited too long.</summary>
        public ulong Dropped => raw.dropped;
        /// <summary>Unreliable messages that the other side sent and that have not been delivered here.</summary>
        public ulong Lost => raw.lost;
    }
}
