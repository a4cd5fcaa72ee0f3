// The ids of a peer session's players, groups and requests, and whom a message goes to.

#nullable enable

using System;
using Lanewire.Interop;

namespace Lanewire.Mesh
{
    /// <summary>A player's DPNID: the same at every peer, also after a change of host. The default is none.</summary>
    public readonly struct PlayerId : IEquatable<PlayerId>
    {
        /// <summary>The id with this number.</summary>
        public PlayerId(uint number) => Number = number;

        /// <summary>Its number in the C API.</summary>
        public uint Number { get; }

        /// <summary>Whether this is the default.</summary>
        public bool IsNone => Number == 0;

        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(PlayerId left, PlayerId right) => left.Equals(right);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(PlayerId left, PlayerId right) => !left.Equals(right);
        /// <inheritdoc/>
        public bool Equals(PlayerId other) => Number == other.Number;
        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is PlayerId other && Equals(other);
        /// <inheritdoc/>
        public override int GetHashCode() => Number.GetHashCode();
        /// <inheritdoc/>
        public override string ToString() => Number.ToString("x8");
    }

    /// <summary>A group's DPNID: the same at every peer, also after a change of host. The default is none.</summary>
    public readonly struct GroupId : IEquatable<GroupId>
    {
        /// <summary>The id with this number.</summary>
        public GroupId(uint number) => Number = number;

        /// <summary>Its number in the C API.</summary>
        public uint Number { get; }

        /// <summary>Whether this is the default.</summary>
        public bool IsNone => Number == 0;

        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(GroupId left, GroupId right) => left.Equals(right);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(GroupId left, GroupId right) => !left.Equals(right);
        /// <inheritdoc/>
        public bool Equals(GroupId other) => Number == other.Number;
        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is GroupId other && Equals(other);
        /// <inheritdoc/>
        public override int GetHashCode() => Number.GetHashCode();
        /// <inheritdoc/>
        public override string ToString() => Number.ToString("x8");
    }

    /// <summary>Pairs a call with its <see cref="PeerEvent.Completed"/>, or a question with its answer. The default is none.</summary>
    public readonly struct RequestId : IEquatable<RequestId>
    {
        /// <summary>The id with this number.</summary>
        public RequestId(uint number) => Number = number;

        /// <summary>Its number in the C API.</summary>
        public uint Number { get; }

        /// <summary>Whether this is the default.</summary>
        public bool IsNone => Number == 0;

        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(RequestId left, RequestId right) => left.Equals(right);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(RequestId left, RequestId right) => !left.Equals(right);
        /// <inheritdoc/>
        public bool Equals(RequestId other) => Number == other.Number;
        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is RequestId other && Equals(other);
        /// <inheritdoc/>
        public override int GetHashCode() => Number.GetHashCode();
        /// <inheritdoc/>
        public override string ToString() => Number.ToString();
    }

    /// <summary>Whom a message goes to: <see cref="All"/>, a <see cref="PlayerId"/> or a <see cref="GroupId"/>.</summary>
    public readonly struct Target
    {
        private Target(uint kind, uint id) => (Kind, Id) = (kind, id);

        /// <summary>Every player.</summary>
        public static Target All => new Target(Native.LW_MESH_TO_ALL, 0);

        internal uint Kind { get; }
        internal uint Id { get; }

        /// <summary>One player.</summary>
        public static implicit operator Target(PlayerId player) => new Target(Native.LW_MESH_TO_PLAYER, player.Number);
        /// <summary>The members of a group, as this peer knows them at the call.</summary>
        public static implicit operator Target(GroupId group) => new Target(Native.LW_MESH_TO_GROUP, group.Number);
    }
}
