// Reads a schema, finds its items and describes them.

#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>A checked description of a game. It never changes, and any number of servers and clients may share it.</summary>
    public sealed unsafe class Schema : NativeObject
    {
        private EntityDef[]? entityTypes;
        private RpcDef[]? rpcs;
        private LaneDef[]? lanes;

        internal Schema(ulong number) : base(number)
        {
        }

        private delegate int Finder(ulong schema, byte* name, uint* item);

        /// <summary>A client joins only a server whose schema has the same name.</summary>
        public string Name => Text(Describe().name);
        /// <summary>The entity types, by number.</summary>
        public IReadOnlyList<EntityDef> EntityTypes => entityTypes ??= All(Describe().entity_types, DescribeEntity);
        /// <summary>The RPCs, by number.</summary>
        public IReadOnlyList<RpcDef> Rpcs => rpcs ??= All(Describe().rpcs, DescribeRpc);
        /// <summary>The lanes, by number.</summary>
        public IReadOnlyList<LaneDef> Lanes => lanes ??= All(Describe().lanes, DescribeLane);

        /// <summary>The input that each client sends for each tick, or null.</summary>
        public Member? Input
        {
            get
            {
                var raw = new lw_member_def { size = (nuint)sizeof(lw_member_def) };
                Check(Native.lw_schema_input(Id, &raw));
                return raw.value_type == Native.LW_KIND_NONE ? null : ToMember(raw);
            }
        }

        /// <summary>Reads the text of a schema file. An error gives the line, the item and the cause.</summary>
        public static Schema FromToml(string toml)
        {
            using var memory = new CallMemory();
            ulong number;
            Library.Check(Native.lw_schema_from_toml(memory.Text(toml), &number));
            return new Schema(number);
        }

        /// <summary>Reads a schema file.</summary>
        public static Schema Load(string path)
        {
            using var memory = new CallMemory();
            ulong number;
            Library.Check(Native.lw_schema_load(memory.Text(path), &number));
            return new Schema(number);
        }

        /// <summary>Finds an entity type.</summary>
        public EntityTypeId EntityType(string name) => new EntityTypeId(Find(Native.lw_find_entity_type, name));

        /// <summary>Finds an RPC.</summary>
        public RpcId Rpc(string name) => new RpcId(Find(Native.lw_find_rpc, name));

        /// <summary>Finds a lane.</summary>
        public LaneId Lane(string name) => new LaneId(Find(Native.lw_find_lane, name));

        /// <summary>Finds a field, to be read and written with a codec for its type.</summary>
        public Field<T> Field<T>(string entityType, string name, Codec<T> codec)
        {
            using var memory = new CallMemory();
            uint field;
            Check(Native.lw_find_field(Id, memory.Text(entityType), memory.Text(name), &field));
            return new Field<T>(new FieldId(field), codec);
        }

        private static T[] All<T>(nuint count, Func<uint, T> describe) => Enumerable.Range(0, (int)count).Select(index => describe((uint)index)).ToArray();

        private string Text(byte* text)
        {
            var copy = Utf8.Read(text);
            GC.KeepAlive(this);
            return copy;
        }

        private uint Find(Finder finder, string name)
        {
            using var memory = new CallMemory();
            uint item;
            Check(finder(Id, memory.Text(name), &item));
            return item;
        }

        private lw_schema_info Describe()
        {
            var raw = new lw_schema_info { size = (nuint)sizeof(lw_schema_info) };
            Check(Native.lw_schema_describe(Id, &raw));
            return raw;
        }

        private EntityDef DescribeEntity(uint number)
        {
            var raw = new lw_entity_def { size = (nuint)sizeof(lw_entity_def) };
            Check(Native.lw_schema_entity_type(Id, number, &raw));
            return new EntityDef(Text(raw.name))
            {
                Fields = DescribeType(raw.members)!.Members,
                Interest = (Interest)raw.interest,
                Priority = raw.priority,
                UpdateRate = raw.update_rate,
                OwnerLeaves = (OwnerLeaves)raw.owner_leaves,
                ParentDespawns = (ParentDespawns)raw.parent_despawns,
            };
        }

        private RpcDef DescribeRpc(uint number)
        {
            var raw = new lw_rpc_def { size = (nuint)sizeof(lw_rpc_def) };
            Check(Native.lw_schema_rpc(Id, number, &raw));
            var members = DescribeType(raw.members)!.Members;
            return new RpcDef(Text(raw.name), (Recipient)raw.to)
            {
                On = raw.on == null ? null : Text(raw.on),
                Arguments = members.Where(member => !member.IsResult).ToArray(),
                Returns = members.FirstOrDefault(member => member.IsResult),
                Delivery = (Delivery)raw.delivery,
                Caller = (Caller)raw.caller,
                Rate = raw.rate_calls == 0 ? null : new Rate(raw.rate_calls, TimeSpan.FromMilliseconds(raw.rate_period_ms)) { Kick = raw.rate_kicks != 0 },
                Timeout = raw.timeout_ms == 0 ? null : TimeSpan.FromMilliseconds(raw.timeout_ms),
            };
        }

        private LaneDef DescribeLane(uint number)
        {
            var raw = new lw_lane_def { size = (nuint)sizeof(lw_lane_def) };
            Check(Native.lw_schema_lane(Id, number, &raw));
            return new LaneDef(Text(raw.name), (Delivery)raw.delivery)
            {
                Priority = (sbyte)raw.priority,
                Weight = (byte)raw.weight,
                Compress = raw.compress != 0,
            };
        }

        private DataType? DescribeType(uint number)
        {
            if (number == Native.LW_KIND_NONE)
            {
                return null;
            }
            var raw = new lw_type_info { size = (nuint)sizeof(lw_type_info) };
            Check(Native.lw_schema_type(Id, number, &raw));
            var name = (Kind)raw.kind is Kind.Struct or Kind.Enum ? Text(raw.name) : null;
            return new DataType((Kind)raw.kind, name, DescribeType(raw.key), DescribeType(raw.element), All(raw.members, index => DescribeMember(number, index)));
        }

        private Member DescribeMember(uint type, uint index)
        {
            var raw = new lw_member_def { size = (nuint)sizeof(lw_member_def) };
            Check(Native.lw_schema_member(Id, type, index, &raw));
            return ToMember(raw);
        }

        private Member ToMember(lw_member_def raw)
        {
            var reader = new ValueReader();
            reader.Seek(0, reader.Source.CopyFrom(raw.default_value, raw.default_count).Count);
            return new Member(Text(raw.name), DescribeType(raw.value_type))
            {
                Default = reader.IsEmpty ? null : reader.Read(Codec.Any),
                Quantization = raw.step == 0 ? null : new Quantization(raw.min, raw.max, raw.step),
                Bits = raw.bits == 0 ? null : raw.bits,
                Max = (raw.flags & Native.LW_FIELD_HAS_MAX) == 0 ? null : raw.max_length,
                To = (Audience)raw.to,
                Writer = (Writer)raw.writer,
                Spatial = (raw.flags & Native.LW_FIELD_SPATIAL) != 0,
                IsResult = (raw.flags & Native.LW_FIELD_RESULT) != 0,
            };
        }
    }
}
