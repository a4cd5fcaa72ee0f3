// A client's options, and their form in the C API.

#nullable enable

using System;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>A client's options. A limit that is left null has the library's default.</summary>
    public sealed class ClientOptions
    {
        /// <summary>What the server's admission step is shown, such as a name: 16 KiB at most.</summary>
        public ReadOnlyMemory<byte> JoinData { get; set; }
        /// <summary>The join ticket, for a server that requires one.</summary>
        public string? Ticket { get; set; }
        /// <summary>The <see cref="Client.ResumeToken"/> of a session to take over, or null to join afresh.</summary>
        public string? ResumeToken { get; set; }
        /// <summary>Whether the session outlives its link, if the server allows that.</summary>
        public bool Resume { get; set; } = true;
        /// <summary>Certificates to trust as roots beside the system's, as PEM text, for a URL with no pin.</summary>
        public string? RootCertificates { get; set; }
        /// <summary>An I/O thread to share, or null to start one.</summary>
        public IoThread? IoThread { get; set; }
        /// <summary>The most that the client sends.</summary>
        public ulong? BytesPerSecond { get; set; }
        /// <summary>The reliable bytes that may be unconfirmed, for each lane and for calls.</summary>
        public ulong? QueueBytes { get; set; }
        /// <summary>If true, any certificate passes for a URL with no pin, and ws://, gns:// and enet:// may be used.</summary>
        public bool AllowInsecure { get; set; }
        /// <summary>The most entities that the server may make this client hold.</summary>
        public uint? MaxEntities { get; set; }
        /// <summary>The most requests that may wait for a result.</summary>
        public uint? MaxRequests { get; set; }
        /// <summary>How long a request waits for its result, unless its RPC says.</summary>
        public TimeSpan? RequestTimeout { get; set; }
        /// <summary>How long the link may go without a packet, while connecting or after.</summary>
        public TimeSpan? Timeout { get; set; }
        /// <summary>How long the server may take to admit the client.</summary>
        public TimeSpan? JoinTimeout { get; set; }
        /// <summary>How long the server's game may go without ticking.</summary>
        public TimeSpan? StallTimeout { get; set; }
        /// <summary>How long a close keeps trying to deliver reliable data.</summary>
        public TimeSpan? Linger { get; set; }
        /// <summary>Whether it keeps the server's <see cref="Client.Time"/>. Interpolation, inputs and prediction turn that on by themselves.</summary>
        public bool Clock { get; set; }
        /// <summary>What it shows at the tick that it draws.</summary>
        public Interpolation Interpolation { get; set; }
        /// <summary>For how long a moving entity carries on when its next state is late.</summary>
        public TimeSpan? MaxExtrapolation { get; set; }

        internal unsafe lw_client_options ToNative(CallMemory memory)
        {
            lw_client_options raw;
            Library.Check(Native.lw_client_options_init(&raw, (nuint)sizeof(lw_client_options)));
            raw.join_data = memory.Bytes(JoinData.Span);
            raw.join_data_size = (nuint)JoinData.Length;
            raw.ticket = memory.Text(Ticket);
            raw.resume_token = memory.Text(ResumeToken);
            raw.resume = Resume ? 1u : 0u;
            raw.root_certificates = memory.Text(RootCertificates);
            raw.io_thread = memory.Hold(IoThread);
            raw.bytes_per_second = BytesPerSecond ?? raw.bytes_per_second;
            raw.queue_bytes = QueueBytes ?? raw.queue_bytes;
            raw.allow_insecure = AllowInsecure ? 1u : 0u;
            raw.max_entities = MaxEntities ?? raw.max_entities;
            raw.max_requests = MaxRequests ?? raw.max_requests;
            raw.request_timeout_ms = Units.Milliseconds(RequestTimeout) ?? raw.request_timeout_ms;
            raw.timeout_ms = Units.Milliseconds(Timeout) ?? raw.timeout_ms;
            raw.join_timeout_ms = Units.Milliseconds(JoinTimeout) ?? raw.join_timeout_ms;
            raw.stall_timeout_ms = Units.Milliseconds(StallTimeout) ?? raw.stall_timeout_ms;
            raw.linger_ms = Units.Milliseconds(Linger) ?? raw.linger_ms;
            raw.clock = Clock ? 1u : 0u;
            raw.interpolation = (uint)Interpolation;
            raw.max_extrapolation_ms = Units.Milliseconds(MaxExtrapolation) ?? raw.max_extrapolation_ms;
            return raw;
        }
    }
}
