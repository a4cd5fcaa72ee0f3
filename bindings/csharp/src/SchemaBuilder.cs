// Builds a schema at run time.

#nullable enable

using System.Collections.Generic;
using System.Linq;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>Collects the items of a schema. The rules are those of a schema file, and are checked by <see cref="Build"/>.</summary>
    public sealed unsafe class SchemaBuilder : NativeObject
    {
        /// <summary>Starts a schema with this name.</summary>
        public SchemaBuilder(string name) : base(Create(name))
        {
        }

        /// <summary>Adds an entity type.</summary>
        public SchemaBuilder Add(EntityDef entity)
        {
            using var memory = new CallMemory();
            var raw = new lw_entity_def
            {
                size = (nuint)sizeof(lw_entity_def),
                name = memory.Text(entity.Name),
                interest = (uint)entity.Interest,
                priority = entity.Priority,
                update_rate = entity.UpdateRate,
                owner_leaves = (uint)entity.OwnerLeaves,
                parent_despawns = (uint)entity.ParentDespawns,
            };
            AddMembers(entity.Fields, memory);
            Check(Native.lw_builder_entity_type(Id, &raw));
            return this;
        }

        /// <summary>Adds an RPC.</summary>
        public SchemaBuilder Add(RpcDef rpc)
        {
            using var memory = new CallMemory();
            var raw = new lw_rpc_def
            {
                size = (nuint)sizeof(lw_rpc_def),
                name = memory.Text(rpc.Name),
                on = memory.Text(rpc.On),
                to = (uint)rpc.To,
                delivery = (uint)rpc.Delivery,
                caller = (uint)rpc.Caller,
                timeout_ms = Units.Milliseconds(rpc.Timeout) ?? 0,
            };
            (raw.rate_calls, raw.rate_period_ms, raw.rate_kicks) = Rate.ToNative(rpc.Rate);
            AddMembers(rpc.Returns == null ? rpc.Arguments : rpc.Arguments.Append(rpc.Returns).ToArray(), memory, rpc.Arguments.Count);
            Check(Native.lw_builder_rpc(Id, &raw));
            return this;
        }

        /// <summary>Adds a lane.</summary>
        public SchemaBuilder Add(LaneDef lane)
        {
            using var memory = new CallMemory();
            var raw = new lw_lane_def
            {
                size = (nuint)sizeof(lw_lane_def),
                name = memory.Text(lane.Name),
                delivery = (uint)lane.Delivery,
                priority = lane.Priority,
                weight = lane.Weight,
                compress = lane.Compress ? 1u : 0u,
            };
            Check(Native.lw_builder_lane(Id, &raw));
            return this;
        }

        /// <summary>Sets the type and bounds of the input that each client sends for each tick. The member's name is not used.</summary>
        public SchemaBuilder SetInput(Member input)
        {
            using var memory = new CallMemory();
            AddMembers(new[] { input }, memory);
            Check(Native.lw_builder_input(Id));
            return this;
        }

        /// <summary>Opts in to the engine bridge, which adds its three lanes.</summary>
        public SchemaBuilder AddBridge()
        {
            Check(Native.lw_builder_bridge(Id));
            return this;
        }

        /// <summary>Checks the items and makes a schema of them.</summary>
        public Schema Build()
        {
            ulong number;
            Check(Native.lw_builder_build(Id, &number));
            return new Schema(number);
        }

        private static ulong Create(string name)
        {
            using var memory = new CallMemory();
            ulong number;
            Library.Check(Native.lw_builder_create(memory.Text(name), &number));
            return number;
        }

        private uint Define(DataType? type, CallMemory memory)
        {
            var made = (uint)(type?.Kind ?? Kind.None);
            if (type?.Element != null)
            {
                Check(Native.lw_builder_container(Id, made, Define(type.Key, memory), Define(type.Element, memory), &made));
            }
            else if (type?.Kind is Kind.Struct or Kind.Enum)
            {
                AddMembers(type.Members, memory);
                Check(Native.lw_builder_named_type(Id, made, memory.Text(type.Name), &made));
            }
            return made;
        }

        private void AddMembers(IReadOnlyList<Member> members, CallMemory memory, int resultAt = -1)
        {
            // A named type takes every member that waits, so all types are made before any member is added.
            var types = members.Select(member => Define(member.Type, memory)).ToArray();
            for (var index = 0; index < types.Length; index++)
            {
                var member = members[index];
                var values = member.Default == null ? new Values() : new Values().Add(Codec.Any, member.Default);
                fixed (byte* storage = values.Storage)
                fixed (lw_value* nodes = values.Resolve(storage))
                {
                    var raw = new lw_member_def
                    {
                        size = (nuint)sizeof(lw_member_def),
                        name = memory.Text(member.Name),
                        default_value = nodes,
                        default_count = (nuint)values.Count,
                        value_type = types[index],
                        flags = (member.Spatial ? Native.LW_FIELD_SPATIAL : 0) | (member.Max != null ? Native.LW_FIELD_HAS_MAX : 0)
                            | (index == resultAt ? Native.LW_FIELD_RESULT : 0),
                        to = (uint)member.To,
                        writer = (uint)member.Writer,
                        bits = member.Bits ?? 0,
                        max_length = member.Max ?? 0,
                        min = member.Quantization?.Min ?? 0,
                        max = member.Quantization?.Max ?? 0,
                        step = member.Quantization?.Step ?? 0,
                    };
                    Check(Native.lw_builder_member(Id, &raw));
                }
            }
        }
    }
}
