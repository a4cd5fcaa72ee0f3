// The ids of entities, peers, maps and a schema's items. Each is laid out as its number, so that spans pass unconverted.

#nullable enable

using System;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>One entity: the same everywhere, and never the id of another. The default is none.</summary>
    public readonly struct EntityId : IEquatable<EntityId>
    {
        /// <summary>The id with this number.</summary>
        public EntityId(ulong number) => Number = number;

        /// <summary>Its number in the C API.</summary>
        public ulong Number { get; }

        /// <summary>Whether this is the default.</summary>
        public bool IsNone => Number == 0;

        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(EntityId left, EntityId right) => left.Equals(right);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(EntityId left, EntityId right) => !left.Equals(right);
        /// <inheritdoc/>
        public bool Equals(EntityId other) => Number == other.Number;
        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is EntityId other && Equals(other);
        /// <inheritdoc/>
        public override int GetHashCode() => Number.GetHashCode();
        /// <inheritdoc/>
        public override string ToString() => Number.ToString();
    }

    /// <summary>One client of a server. The default is none, or the server.</summary>
    public readonly struct PeerId : IEquatable<PeerId>
    {
        /// <summary>The id with this number.</summary>
        public PeerId(ulong number) => Number = number;

        /// <summary>Its number in the C API.</summary>
        public ulong Number { get; }

        /// <summary>Whether this is the default.</summary>
        public bool IsNone => Number == 0;

        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(PeerId left, PeerId right) => left.Equals(right);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(PeerId left, PeerId right) => !left.Equals(right);
        /// <inheritdoc/>
        public bool Equals(PeerId other) => Number == other.Number;
        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is PeerId other && Equals(other);
        /// <inheritdoc/>
        public override int GetHashCode() => Number.GetHashCode();
        /// <inheritdoc/>
        public override string ToString() => Number.ToString();
    }

    /// <summary>One of a server's worlds: the same everywhere, and never given twice. The default is none.</summary>
    public readonly struct MapId : IEquatable<MapId>
    {
        /// <summary>The id with this number.</summary>
        public MapId(ulong number) => Number = number;

        /// <summary>Its number in the C API.</summary>
        public ulong Number { get; }

        /// <summary>The map that a server starts with. Its name is empty, and clients have nothing to load for it.</summary>
        public static MapId First => new MapId(Native.LW_FIRST_MAP);

        /// <summary>Whether this is the default.</summary>
        public bool IsNone => Number == 0;

        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(MapId left, MapId right) => left.Equals(right);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(MapId left, MapId right) => !left.Equals(right);
        /// <inheritdoc/>
        public bool Equals(MapId other) => Number == other.Number;
        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is MapId other && Equals(other);
        /// <inheritdoc/>
        public override int GetHashCode() => Number.GetHashCode();
        /// <inheritdoc/>
        public override string ToString() => Number.ToString();
    }

    /// <summary>An entity type of a schema.</summary>
    public readonly struct EntityTypeId : IEquatable<EntityTypeId>
    {
        /// <summary>The id with this number.</summary>
        public EntityTypeId(uint number) => Number = number;

        /// <summary>Its number in the C API.</summary>
        public uint Number { get; }

        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(EntityTypeId left, EntityTypeId right) => left.Equals(right);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(EntityTypeId left, EntityTypeId right) => !left.Equals(right);
        /// <inheritdoc/>
        public bool Equals(EntityTypeId other) => Number == other.Number;
        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is EntityTypeId other && Equals(other);
        /// <inheritdoc/>
        public override int GetHashCode() => Number.GetHashCode();
        /// <inheritdoc/>
        public override string ToString() => Number.ToString();
    }

    /// <summary>A field of an entity type.</summary>
    public readonly struct FieldId : IEquatable<FieldId>
    {
        /// <summary>The id with this number.</summary>
        public FieldId(uint number) => Number = number;

        /// <summary>Its number in the C API.</summary>
        public uint Number { get; }

        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(FieldId left, FieldId right) => left.Equals(right);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(FieldId left, FieldId right) => !left.Equals(right);
        /// <inheritdoc/>
        public bool Equals(FieldId other) => Number == other.Number;
        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is FieldId other && Equals(other);
        /// <inheritdoc/>
        public override int GetHashCode() => Number.GetHashCode();
        /// <inheritdoc/>
        public override string ToString() => Number.ToString();
    }

    /// <summary>An RPC of a schema.</summary>
    public readonly struct RpcId : IEquatable<RpcId>
    {
        /// <summary>The id with this number.</summary>
        public RpcId(uint number) => Number = number;

        /// <summary>Its number in the C API.</summary>
        public uint Number { get; }

        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(RpcId left, RpcId right) => left.Equals(right);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(RpcId left, RpcId right) => !left.Equals(right);
        /// <inheritdoc/>
        public bool Equals(RpcId other) => Number == other.Number;
        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is RpcId other && Equals(other);
        /// <inheritdoc/>
        public override int GetHashCode() => Number.GetHashCode();
        /// <inheritdoc/>
        public override string ToString() => Number.ToString();
    }

    /// <summary>A lane of a schema.</summary>
    public readonly struct LaneId : IEquatable<LaneId>
    {
        /// <summary>The id with this number.</summary>
        public LaneId(uint number) => Number = number;

        /// <summary>Its number in the C API.</summary>
        public uint Number { get; }

        /// <summary>The reliable lane that every schema has.</summary>
        public static LaneId Reliable => new LaneId(Native.LW_LANE_RELIABLE);

        /// <summary>The unreliable lane that every schema has.</summary>
        public static LaneId Unreliable => new LaneId(Native.LW_LANE_UNRELIABLE);

        /// <summary>The sequenced lane that every schema has.</summary>
        public static LaneId Sequenced => new LaneId(Native.LW_LANE_SEQUENCED);

        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(LaneId left, LaneId right) => left.Equals(right);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(LaneId left, LaneId right) => !left.Equals(right);
        /// <inheritdoc/>
        public bool Equals(LaneId other) => Number == other.Number;
        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is LaneId other && Equals(other);
        /// <inheritdoc/>
        public override int GetHashCode() => Number.GetHashCode();
        /// <inheritdoc/>
        public override string ToString() => Number.ToString();
    }
}
