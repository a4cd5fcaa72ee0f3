// Describes a schema's items, for building a schema and for looking into one.

#nullable enable

using System;
using System.Collections.Generic;
using Lanewire.Interop;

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

    /// <summary>The grid that a field's floats are rounded to.</summary>
    public readonly struct Quantization
    {
        /// <summary>From min to max, in steps.</summary>
        public Quantization(double min, double max, double step) => (Min, Max, Step) = (min, max, step);

        /// <summary>The lowest value.</summary>
        public double Min { get; }
        /// <summary>The highest.</summary>
        public double Max { get; }
        /// <summary>The distance between neighbouring values.</summary>
        public double Step { get; }
    }

    /// <summary>How often a client may call.</summary>
    public struct Rate
    {
        /// <summary>This many calls in each period. A call past that is refused.</summary>
        public Rate(uint calls, TimeSpan period) => (Calls, Period, Kick) = (calls, period, false);

        /// <summary>How many calls.</summary>
        public uint Calls { get; }
        /// <summary>In how long.</summary>
        public TimeSpan Period { get; }
        /// <summary>Whether a client that passes it is removed.</summary>
        public bool Kick { get; set; }

        internal static (uint Calls, uint PeriodMs, uint Kicks) ToNative(Rate? rate) =>
            (rate?.Calls ?? 0, Units.Milliseconds(rate?.Period) ?? 0, rate?.Kick == true ? 1u : 0u);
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
        public Quantization? Quantization { get; set; }
        /// <summary>The bits for each component of a rotation.</summary>
        public uint? Bits { get; set; }
        /// <summary>The most bytes or elements.</summary>
        public uint? Max { get; set; }
        /// <summary>Who is sent an entity's field.</summary>
        public Audience To { get; set; }
        /// <summary>Who may write an entity's field.</summary>
        public Writer Writer { get; set; }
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
        /// <summary>What becomes of one when its owner leaves.</summary>
        public OwnerLeaves OwnerLeaves { get; set; }
        /// <summary>What becomes of one when its parent is despawned.</summary>
        public ParentDespawns ParentDespawns { get; set; }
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
        /// <summary>Which clients may call it on an entity.</summary>
        public Caller Caller { get; set; }
        /// <summary>How often one client may call it.</summary>
        public Rate? Rate { get; set; }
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
