// A server's options, and their form in the C API.

#nullable enable

using System;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>A server's options. A limit that is left null has the library's default.</summary>
    public sealed class ServerOptions : ListenerOptions
    {
        /// <summary>The join tickets that every client needs one of, local ones too; or null.</summary>
        public Tickets? Tickets { get; set; }
        /// <summary>How long a peer whose link is lost keeps its seat and entities. With zero, it leaves at once.</summary>
        public TimeSpan? ResumeGrace { get; set; }
        /// <summary>A manual clock for the server and its local clients, or null for real time.</summary>
        public ManualClock? Clock { get; set; }
        /// <summary>The number of the first tick.</summary>
        public ulong? FirstTick { get; set; }
        /// <summary>The most that one peer is sent.</summary>
        public ulong? BytesPerSecond { get; set; }
        /// <summary>The most that one peer's writes to entities may take. Clients are told, and hold the rest back.</summary>
        public ulong? WriteBytesPerSecond { get; set; }
        /// <summary>The reliable bytes that may be unconfirmed, for each lane of each peer, and for its calls.</summary>
        public ulong? QueueBytes { get; set; }
        /// <summary>The memory that all peers' reliable queues may take together.</summary>
        public ulong? TotalQueueBytes { get; set; }
        /// <summary>If true, each client gives <see cref="EventKind.JoinRequest"/> and waits for the game's answer.</summary>
        public bool AskAdmission { get; set; }
        /// <summary>How many times a second the game means to tick. Clients are told.</summary>
        public uint? TickRate { get; set; }
        /// <summary>How many ticks back numbers may be coded against.</summary>
        public uint? HistoryTicks { get; set; }
        /// <summary>The most peers at once.</summary>
        public uint? MaxPeers { get; set; }
        /// <summary>The most connections that may be waiting for admission.</summary>
        public uint? MaxJoining { get; set; }
        /// <summary>The most peers from one address, and the most of its connections that may be waiting. Loopback has no limit.</summary>
        public uint? MaxPeersPerAddress { get; set; }
        /// <summary>The most that one peer may send in a second, and four times that at once. Past it the peer is closed.</summary>
        public ulong? InboundBytesPerSecond { get; set; }
        /// <summary>The same for its messages, calls and all other frames.</summary>
        public ulong? InboundMessagesPerSecond { get; set; }
        /// <summary>The same for the memory that its compressed messages and its calls' arguments take once decoded.</summary>
        public ulong? InboundDecodedBytesPerSecond { get; set; }
        /// <summary>The most entities alive at once.</summary>
        public uint? MaxEntities { get; set; }
        /// <summary>The largest entity.</summary>
        public uint? MaxEntityBytes { get; set; }
        /// <summary>The most entities in one group.</summary>
        public uint? MaxGroupSize { get; set; }
        /// <summary>The largest reliable message from the server.</summary>
        public uint? MaxServerMessageBytes { get; set; }
        /// <summary>The largest reliable message from a client.</summary>
        public uint? MaxClientMessageBytes { get; set; }
        /// <summary>The largest unreliable message.</summary>
        public uint? MaxUnreliableBytes { get; set; }
        /// <summary>The most requests to one peer that may wait for a result.</summary>
        public uint? MaxRequests { get; set; }
        /// <summary>How often one peer may call, over all RPCs.</summary>
        public Rate? CallRate { get; set; }
        /// <summary>How long a request waits for its result, unless its RPC says.</summary>
        public TimeSpan? RequestTimeout { get; set; }
        /// <summary>How long a peer's game may go without polling.</summary>
        public TimeSpan? StallTimeout { get; set; }
        /// <summary>How long a close keeps trying to deliver reliable data.</summary>
        public TimeSpan? Linger { get; set; }
        /// <summary>The state that one peer is sent in a tick. Null or 0 is one packet, and <see cref="ulong.MaxValue"/> is no budget.</summary>
        public ulong? SnapshotBytes { get; set; }
        /// <summary>The state that one peer is sent in a tick until it is synced.</summary>
        public uint? JoiningSnapshotBytes { get; set; }
        /// <summary>The fewest snapshots a second that a peer on a bad link is cut to. At the tick rate or above, none is cut.</summary>
        public uint? MinSnapshotRate { get; set; }
        /// <summary>The side of a cell of the grid that finds entities near viewpoints.</summary>
        public float? GridCellSize { get; set; }
        /// <summary>How far past a viewpoint's radius an entity may stay in view, as a share of the radius.</summary>
        public float? ViewMargin { get; set; }
        /// <summary>The furthest back that the world is rewound for a peer, whatever it claims. <see cref="HistoryTicks"/> limits it too.</summary>
        public TimeSpan? MaxRewind { get; set; }

        internal unsafe lw_server_options ToNative(CallMemory memory)
        {
            lw_server_options raw;
            Library.Check(Native.lw_server_options_init(&raw, (nuint)sizeof(lw_server_options)));
            var place = ForListener(memory);
            raw.more_urls = place.more_urls;
            raw.more_url_count = place.more_url_count;
            raw.advertised_host = place.advertised_host;
            raw.certificate = place.certificate;
            raw.private_key = place.private_key;
            raw.stored_certificate = place.stored_certificate;
            raw.certificate_is_path = place.certificate_is_path;
            raw.certificate_is_pinned = place.certificate_is_pinned;
            raw.allowed_origins = place.allowed_origins;
            raw.allowed_origin_count = place.allowed_origin_count;
            raw.io_thread = place.io_thread;
            raw.allow_insecure = place.allow_insecure;
            raw.handshakes_per_second = place.handshakes_per_second;
            raw.timeout_ms = place.timeout_ms;
            raw.join_timeout_ms = (uint)place.join_timeout_ms;
            raw.tickets = Tickets == null ? null : Tickets.ToNative(memory);
            raw.resume_grace_ms = Units.Milliseconds(ResumeGrace) ?? raw.resume_grace_ms;
            raw.max_peers_per_address = MaxPeersPerAddress ?? raw.max_peers_per_address;
            raw.inbound_bytes_per_second = InboundBytesPerSecond ?? raw.inbound_bytes_per_second;
            raw.inbound_messages_per_second = InboundMessagesPerSecond ?? raw.inbound_messages_per_second;
            raw.inbound_decoded_bytes_per_second = InboundDecodedBytesPerSecond ?? raw.inbound_decoded_bytes_per_second;
            raw.clock = memory.Hold(Clock);
            raw.first_tick = FirstTick ?? raw.first_tick;
            raw.bytes_per_second = BytesPerSecond ?? raw.bytes_per_second;
            raw.write_bytes_per_second = WriteBytesPerSecond ?? raw.write_bytes_per_second;
            raw.queue_bytes = QueueBytes ?? raw.queue_bytes;
            raw.total_queue_bytes = TotalQueueBytes ?? raw.total_queue_bytes;
            raw.ask_admission = AskAdmission ? 1u : 0u;
            raw.tick_rate = TickRate ?? raw.tick_rate;
            raw.history_ticks = HistoryTicks ?? raw.history_ticks;
            raw.max_peers = MaxPeers ?? raw.max_peers;
            raw.max_joining = MaxJoining ?? raw.max_joining;
            raw.max_entities = MaxEntities ?? raw.max_entities;
            raw.max_entity_bytes = MaxEntityBytes ?? raw.max_entity_bytes;
            raw.max_group_size = MaxGroupSize ?? raw.max_group_size;
            raw.max_server_message_bytes = MaxServerMessageBytes ?? raw.max_server_message_bytes;
            raw.max_client_message_bytes = MaxClientMessageBytes ?? raw.max_client_message_bytes;
            raw.max_unreliable_bytes = MaxUnreliableBytes ?? raw.max_unreliable_bytes;
            raw.max_requests = MaxRequests ?? raw.max_requests;
            (raw.rate_calls, raw.rate_period_ms, raw.rate_kicks) = Rate.ToNative(CallRate);
            raw.request_timeout_ms = Units.Milliseconds(RequestTimeout) ?? raw.request_timeout_ms;
            raw.stall_timeout_ms = Units.Milliseconds(StallTimeout) ?? raw.stall_timeout_ms;
            raw.linger_ms = Units.Milliseconds(Linger) ?? raw.linger_ms;
            raw.snapshot_bytes = SnapshotBytes ?? raw.snapshot_bytes;
            raw.joining_snapshot_bytes = JoiningSnapshotBytes ?? raw.joining_snapshot_bytes;
            raw.min_snapshot_rate = MinSnapshotRate ?? raw.min_snapshot_rate;
            raw.grid_cell_size = GridCellSize ?? raw.grid_cell_size;
            raw.view_margin = ViewMargin ?? raw.view_margin;
            raw.max_rewind_ms = Units.Milliseconds(MaxRewind) ?? raw.max_rewind_ms;
            return raw;
        }
    }
}
