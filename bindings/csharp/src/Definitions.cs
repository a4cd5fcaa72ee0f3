// Describes a schema's items, for building a schema and for looking into one.

#nullable enable

using System;
using System.Collections.Generic;

namespace Lanewire
{
    /// <summary>A type in a schema. A simple <see cref="Lanewire.Kind"/> converts to the type of that name.</summary>
    public sealed class DataType
    {
        internal DataType(Kind kind, string? name = null, DataType? key = null, DataType? element = null, Member[]? members = null) =>
            (Kind, Name, Key, Element, Members) = (kind, name, key, element, members ?? Array.Empty<Member>());

        /// <summary>What sort of type it is.</summary>
        public Kind Kind { get; }
        /// <summary>The name of a struct or an enum.</summary>
        public string? Name { get; }
        /// <summary>A map's keys.</summary>
        public DataType? Key { get; }
        /// <summary>An optional's content, a list's elements or a map's values.</summary>
        public DataType? Element { get; }
        /// <summary>A struct's fields or an enum's variants.</summary>
        public IReadOnlyList<Member> Members { get; }

        /// <summary>The simple type of this kind.</summary>
        public static implicit operator DataType(Kind kind) =>
            kind >= Kind.Bool && kind <= Kind.Peer ? new DataType(kind) : throw new ArgumentException($"{kind} is not a simple type");

        /// <summary>A value or nothing.</summary>
        public static DataType Optional(DataType content) => new DataType(Kind.Optional, element: content);
        /// <summary>A list.</summary>
        public static DataType List(DataType element) => new DataType(Kind.List, element: element);
        /// <summary>A map.</summary>
        public static DataType Map(DataType key, DataType value) => new DataType(Kind.Map, key: key, element: value);
        /// <summary>A struct.</summary>
        public static DataType Struct(string name, params Member[] fields) => new DataType(Kind.Struct, name, members: (Member[])fields.Clone());
        /// <summary>An enum, or a tagged union if any variant has a type.</summary>
        public static DataType Enum(string name, params Member[] variants) => new DataType(Kind.Enum, name, members: (Member[])variants.Clone());
    }

    /// <summary>A field, a variant, an argument, a result or the input.</summary>
    public sealed class Member
    {
        /// <summary>One with default options.</summary>
        public Member(string name, DataType? type) => (Name, Type) = (name, type);

        /// <summary>The name by which schemas are bound.</summary>
        public string Name { get; }
        /// <summary>Its type, or null for a variant that carries nothing.</summary>
        public DataType? Type { get; }
        /// <summary>The value until it is written.</summary>
        public Value? Default { get; set; }
        /// <summary>Quantizes a float or a vector.</summary>
        public (double Min, double Max, double Step)? Range { get; set; }
        /// <summary>The bits for each component of a rotation.</summary>
        public uint? Bits { get; set; }
        /// <summary>The most bytes or elements.</summary>
        public uint? Max { get; set; }
        /// <summary>Whether only the entity's owner is sent it.</summary>
        public bool OwnerOnly { get; set; }
        /// <summary>Whether only the entity's owner and its team are sent it. <see cref="OwnerOnly"/> overrides it.</summary>
        public bool TeamOnly { get; set; }
        /// <summary>Whether the peer that has the entity's authority, which is its owner unless it is lent, may write it.</summary>
        public bool OwnerWrites { get; set; }
        /// <summary>Whether it is its entity's position or, for a rotation, its rotation.</summary>
        public bool Spatial { get; set; }

        internal bool IsResult { get; set; }
    }

    /// <summary>A type of entity.</summary>
    public sealed class EntityDef
    {
        /// <summary>One with default options.</summary>
        public EntityDef(string name) => Name = name;

        /// <summary>The name by which schemas are bound.</summary>
        public string Name { get; }
        /// <summary>Its fields, in order.</summary>
        public IReadOnlyList<Member> Fields { get; set; } = Array.Empty<Member>();
        /// <summary>Who sees one.</summary>
        public Interest Interest { get; set; }
        /// <summary>Its weight when a peer's budget is short, from 0.001 to 1000; 0 means 1.</summary>
        public float Priority { get; set; } = 1;
        /// <summary>The most updates of one entity in a second, or 0 for every tick.</summary>
        public float UpdateRate { get; set; }
        /// <summary>Whether one passes to the server when its owner leaves.</summary>
        public bool OutlivesOwner { get; set; }
        /// <summary>Whether one is detached, and not despawned, when its parent is despawned.</summary>
        public bool OutlivesParent { get; set; }
    }

    /// <summary>A remote procedure.</summary>
    public sealed class RpcDef
    {
        /// <summary>One with default options.</summary>
        public RpcDef(string name, Recipient to) => (Name, To) = (name, to);

        /// <summary>The name by which schemas are bound.</summary>
        public string Name { get; }
        /// <summary>Who runs it.</summary>
        public Recipient To { get; }
        /// <summary>The name of the entity type that it is called on, or null for a global one.</summary>
        public string? On { get; set; }
        /// <summary>Its arguments, in order.</summary>
        public IReadOnlyList<Member> Arguments { get; set; } = Array.Empty<Member>();
        /// <summary>Its result, whose name is ignored.</summary>
        public Member? Returns { get; set; }
        /// <summary>Reliable or unreliable.</summary>
        public Delivery Delivery { get; set; }
        /// <summary>Whether any client that sees the entity may call it, and not only the owner.</summary>
        public bool AnyCaller { get; set; }
        /// <summary>How often one client may call it.</summary>
        public (uint Calls, TimeSpan Period)? Rate { get; set; }
        /// <summary>Whether a client that passes the rate is kicked.</summary>
        public bool RateKicks { get; set; }
        /// <summary>How long a request waits for its result, in place of the endpoint's timeout.</summary>
        public TimeSpan? Timeout { get; set; }
    }

    /// <summary>A lane for the game's own messages.</summary>
    public sealed class LaneDef
    {
        /// <summary>One with default options.</summary>
        public LaneDef(string name, Delivery delivery) => (Name, Delivery) = (name, delivery);

        /// <summary>The name by which schemas are bound.</summary>
        public string Name { get; }
        /// <summary>What it promises.</summary>
        public Delivery Delivery { get; }
        /// <summary>It sends only what higher priorities leave. State and RPCs have 0.</summary>
        public sbyte Priority { get; set; }
        /// <summary>Lanes of one priority share by weight; 0 means 1. State and RPCs have 4.</summary>
        public byte Weight { get; set; }
        /// <summary>Whether messages are compressed with zstd where that helps. A browser is sent them as they are.</summary>
        public bool Compress { get; set; }
    }
}
