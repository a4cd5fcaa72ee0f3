// What a game may know of a peer session, its players and its groups: copies that never change.

#nullable enable

using System;
using System.Collections.Generic;
using Lanewire.Interop;

namespace Lanewire.Mesh
{
    /// <summary>A player, as it was at one moment.</summary>
    public sealed class Player
    {
        internal unsafe Player(in lw_mesh_player_info raw)
        {
            (Id, Name, Data) = (new PlayerId(raw.id), Utf8.Read(raw.name), Buffers.Copy(raw.data, raw.data_size));
            (IsHost, IsLocal) = (raw.is_host != 0, raw.is_local != 0);
            Address = *raw.address == 0 ? null : Utf8.Read(raw.address);
        }

        /// <summary>Its id.</summary>
        public PlayerId Id { get; }
        /// <summary>Its name, which it chose, and which may hold control characters. Names need not differ.</summary>
        public string Name { get; }
        /// <summary>Bytes that it chose.</summary>
        public ReadOnlyMemory<byte> Data { get; }
        /// <summary>The HOST:PORT where this peer reaches it, and so where to join once it is the host. This peer's own has none.</summary>
        public string? Address { get; }
        /// <summary>Whether it is the host.</summary>
        public bool IsHost { get; }
        /// <summary>Whether it is this peer's own.</summary>
        public bool IsLocal { get; }
    }

    /// <summary>A set of players that can be sent to as one, as it was at one moment.</summary>
    public sealed class Group
    {
        internal unsafe Group(in lw_mesh_group_info raw)
        {
            (Id, Name, Data) = (new GroupId(raw.id), Utf8.Read(raw.name), Buffers.Copy(raw.data, raw.data_size));
            Members = Array.AsReadOnly(new ReadOnlySpan<PlayerId>(raw.members, (int)raw.member_count).ToArray());
            Lifetime = (GroupLifetime)raw.lifetime;
        }

        /// <summary>Its id.</summary>
        public GroupId Id { get; }
        /// <summary>Its name.</summary>
        public string Name { get; }
        /// <summary>Bytes that a player chose.</summary>
        public ReadOnlyMemory<byte> Data { get; }
        /// <summary>Its members.</summary>
        public IReadOnlyList<PlayerId> Members { get; }
        /// <summary>When it ends.</summary>
        public GroupLifetime Lifetime { get; }
    }

    /// <summary>A session, as its host described it at one moment.</summary>
    public sealed class Session
    {
        internal unsafe Session(in lw_mesh_session_info raw)
        {
            (Application, Instance) = (new Guid(Utf8.Read(raw.application)), new Guid(Utf8.Read(raw.instance)));
            (Name, Data) = (Utf8.Read(raw.name), Buffers.Copy(raw.data, raw.data_size));
            (PlayerCount, MaxPlayers) = (raw.player_count, raw.max_players == 0 ? (uint?)null : raw.max_players);
            (PasswordRequired, HostMigration, IsSigned) = (raw.password_required != 0, raw.host_migration != 0, raw.is_signed != 0);
        }

        /// <summary>The game.</summary>
        public Guid Application { get; }
        /// <summary>This one session of it.</summary>
        public Guid Instance { get; }
        /// <summary>Its name, which the host chose.</summary>
        public string Name { get; }
        /// <summary>Bytes that the host chose.</summary>
        public ReadOnlyMemory<byte> Data { get; }
        /// <summary>How many players it has.</summary>
        public uint PlayerCount { get; }
        /// <summary>How many it may have, where the host set a limit.</summary>
        public uint? MaxPlayers { get; }
        /// <summary>Whether joining takes a password.</summary>
        public bool PasswordRequired { get; }
        /// <summary>Whether it goes on when its host leaves.</summary>
        public bool HostMigration { get; }
        /// <summary>Whether its packets are signed.</summary>
        public bool IsSigned { get; }
    }

    /// <summary>A session whose host answered a search.</summary>
    public sealed class FoundSession
    {
        internal unsafe FoundSession(in lw_mesh_session_info raw) =>
            (Address, Session, Rtt) = (Utf8.Read(raw.address), new Session(raw), Units.FromMicroseconds(raw.rtt_us));

        /// <summary>The HOST:PORT to connect to.</summary>
        public string Address { get; }
        /// <summary>What the host says of it.</summary>
        public Session Session { get; }
        /// <summary>The quickest answer.</summary>
        public TimeSpan Rtt { get; }
    }
}
