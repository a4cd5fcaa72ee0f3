// Who a peer is.

#nullable enable

using System;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>Who a peer is. It is a copy, and may be kept.</summary>
    public sealed class PeerInfo
    {
        internal unsafe PeerInfo(in lw_peer_info raw)
        {
            (Address, Transport) = (Utf8.Read(raw.address), Utf8.Read(raw.transport));
            (JoinData, Ticket) = (Buffers.Copy(raw.join_data, raw.join_data_size), Ticket.Read(raw.ticket_player, raw.ticket_claims));
        }

        /// <summary>Its address and port when it connected, or "" for a local client.</summary>
        public string Address { get; }
        /// <summary>The link that it came by, such as "quic".</summary>
        public string Transport { get; }
        /// <summary>What it sent with its hello.</summary>
        public ReadOnlyMemory<byte> JoinData { get; }
        /// <summary>Its ticket, or null if the server needs none.</summary>
        public Ticket? Ticket { get; }
    }
}
