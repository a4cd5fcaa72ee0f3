// A peer's options, and their form in the C API.

#nullable enable

using System;
using Lanewire.Interop;

namespace Lanewire.Mesh
{
    /// <summary>A peer's options. Those that describe the session count only for hosting; a later host takes them over from the first.</summary>
    public sealed class PeerOptions
    {
        /// <summary>The name of this peer's player.</summary>
        public string? Name { get; set; }
        /// <summary>Bytes that every player can read with this peer's player.</summary>
        public ReadOnlyMemory<byte> Data { get; set; }
        /// <summary>Bytes that only the host gets, in <see cref="PeerEvent.JoinRequest"/>.</summary>
        public ReadOnlyMemory<byte> JoinData { get; set; }
        /// <summary>The password that a host requires, or that a joiner gives. It crosses the network in the clear.</summary>
        public string? Password { get; set; }
        /// <summary>The one session to join, or the GUID to host under. With null any is joined, and a host draws its own.</summary>
        public Guid? Instance { get; set; }
        /// <summary>The session's name.</summary>
        public string? SessionName { get; set; }
        /// <summary>Bytes that describe the session, which a search returns too.</summary>
        public ReadOnlyMemory<byte> SessionData { get; set; }
        /// <summary>How many players the session may have, with the host. With null it is the most: 128.</summary>
        public uint? MaxPlayers { get; set; }
        /// <summary>Whether the oldest player takes over when the host leaves. It does by default.</summary>
        public bool HostMigration { get; set; } = true;
        /// <summary>Where the session's host answers searches.</summary>
        public Discovery Discovery { get; set; } = Discovery.GamePort;
        /// <summary>Whether to require fast signing. A joiner signs anyway when its host does.</summary>
        public bool Signing { get; set; }
        /// <summary>Whether each join waits for the answer to <see cref="PeerEvent.JoinRequest"/> while this peer is the host.</summary>
        public bool VetJoins { get; set; }
        /// <summary>Whether nothing is sent to an address that the host names until <see cref="PeerEvent.AddressProposed"/> is answered.</summary>
        public bool VetAddresses { get; set; }
        /// <summary>
        /// With VetAddresses, answers for <see cref="Peer.ConnectAsync"/>, on a thread of the pool, about the players that are already there.
        /// Without it they are refused: those players still call this peer, but nothing is sent ahead to open its firewall to them.
        /// </summary>
        public Func<PeerEvent.AddressProposed, bool>? VetWhileJoining { get; set; }
        /// <summary>How long a player may be silent before it counts as lost: 8 s with null. Give every peer the same.</summary>
        public TimeSpan? Timeout { get; set; }
        /// <summary>The HOST:PORT on which a joiner listens for the other players. With null it is any port, on every address.</summary>
        public string? Listen { get; set; }
        /// <summary>An I/O thread to share, or null to start one.</summary>
        public IoThread? IoThread { get; set; }

        internal unsafe lw_mesh_options ToNative(CallMemory memory)
        {
            lw_mesh_options raw;
            Library.Check(Native.lw_mesh_options_init(&raw, (nuint)sizeof(lw_mesh_options)));
            raw.name = memory.Text(Name);
            raw.data = memory.Bytes(Data.Span);
            raw.data_size = (nuint)Data.Length;
            raw.join_data = memory.Bytes(JoinData.Span);
            raw.join_data_size = (nuint)JoinData.Length;
            raw.password = memory.Text(Password);
            raw.instance = memory.Text(Instance?.ToString());
            raw.session_name = memory.Text(SessionName);
            raw.session_data = memory.Bytes(SessionData.Span);
            raw.session_data_size = (nuint)SessionData.Length;
            raw.listen = memory.Text(Listen);
            raw.io_thread = memory.Hold(IoThread);
            raw.max_players = MaxPlayers ?? raw.max_players;
            raw.host_migration = HostMigration ? 1u : 0u;
            raw.discovery = (uint)Discovery;
            raw.signing = Signing ? 1u : 0u;
            raw.vet_joins = VetJoins ? 1u : 0u;
            raw.vet_addresses = VetAddresses ? 1u : 0u;
            // The C API takes 0 for the default.
            raw.timeout_ms = Timeout == TimeSpan.Zero
                ? throw new ArgumentOutOfRangeException(nameof(Timeout), "the timeout cannot be zero")
                : Units.Milliseconds(Timeout) ?? raw.timeout_ms;
            return raw;
        }
    }
}
