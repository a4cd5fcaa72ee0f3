// Events, and the reusable batch that they are views of.

#nullable enable

using System;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>Something that happened. It is a view that is good until the next event is taken; copy what you keep.</summary>
    public readonly struct Event
    {
        private readonly Batch batch;
        private readonly int index;
        private readonly long generation;

        internal Event(Endpoint endpoint, Batch batch, int index) =>
            (Endpoint, this.batch, this.index, generation) = (endpoint, batch, index, batch.Generation);

        /// <summary>The server or client that it happened to.</summary>
        public Endpoint Endpoint { get; }
        /// <summary>What happened, which says what the other properties mean.</summary>
        public EventKind Kind => (EventKind)Raw.kind;
        /// <summary>The server's tick, as far as this endpoint knows.</summary>
        public ulong Tick => Raw.tick;
        /// <summary>The peer, or none for the server.</summary>
        public PeerId Peer => new PeerId(Raw.peer);
        /// <summary>The entity, or none.</summary>
        public EntityId Entity => new EntityId(Raw.entity);
        /// <summary>The entity's new parent, or none.</summary>
        public EntityId Parent => new EntityId(Raw.parent);
        /// <summary>The entity's new group, or null.</summary>
        public uint? Group => Kind == EventKind.GroupChanged ? Units.Group(Raw.group) : null;
        /// <summary>The map that the client was moved to, or that the peer has loaded.</summary>
        public MapId Map => new MapId(Raw.map);
        /// <summary>The type of an entity that was spawned, changed, written or despawned.</summary>
        public EntityTypeId? EntityType =>
            Kind is EventKind.Spawned or EventKind.Changed or EventKind.Written or EventKind.Despawned ? new EntityTypeId(Raw.item) : (EntityTypeId?)null;
        /// <summary>The RPC of a call or a refused call.</summary>
        public RpcId? Rpc => Kind is EventKind.Call or EventKind.CallRefused ? new RpcId(Raw.item) : (RpcId?)null;
        /// <summary>The lane of a message, or the one that has room again; for the queue of calls, null.</summary>
        public LaneId? Lane => Kind is EventKind.Message or EventKind.Writable && Raw.item != Native.LW_NO_ITEM ? new LaneId(Raw.item) : (LaneId?)null;
        /// <summary>The tick that a calling client says it was drawing, for <see cref="Server.RewindTo"/>; or null if it keeps no clock.</summary>
        public double? ViewTick => Raw.view_tick == 0 ? (double?)null : Raw.view_tick;
        /// <summary>Why a call was refused.</summary>
        public ErrorCode Error => (ErrorCode)Raw.result;
        /// <summary>Text that the other side may have chosen, or "".</summary>
        public string Text => Current.Texts[index];
        /// <summary>A message, or join data.</summary>
        public ReadOnlySpan<byte> Data => Current.Reader.Source.Storage.AsSpan(batch.Starts[index].Data, (int)Raw.data_size);
        /// <summary>The fields that changed.</summary>
        public ReadOnlySpan<FieldId> Fields => Current.Fields.AsSpan(batch.Starts[index].Fields, (int)Raw.field_count);
        /// <summary>The rest of an event of the engine bridge.</summary>
        public unsafe BridgeEvent Bridge => Raw.bridge == null ? default : batch.Bridged[index];
        /// <summary>Why a session ended.</summary>
        public Disconnect Disconnect => new Disconnect((CloseCode)Raw.code, Text, (Origin)Raw.origin, Raw.flushed != 0);
        /// <summary>The accepted ticket of a client that asks to join, or null.</summary>
        public Ticket? Ticket => Current.Tickets[index];
        /// <summary>Whether a new client has taken the seat. It is sent the world, but not its predecessor's messages and calls.</summary>
        public bool Restarted => Raw.restarted != 0;
        /// <summary>What answers a call that has a result. It may be kept.</summary>
        public Request Request => new Request(Endpoint, Raw.item, Raw.peer, Raw.call);

        internal ref readonly lw_event Raw => ref Current.Events[index];

        private Batch Current => batch?.Generation == generation ? batch : throw new InvalidOperationException("this event is from an earlier poll");

        /// <summary>A reader at the first of a call's arguments, which are in the schema's order.</summary>
        public ValueReader Arguments() => Current.Reader.Seek(batch.Starts[index].Values, (int)Raw.value_count);

        /// <summary>Whether a field is among <see cref="Fields"/>.</summary>
        public bool Changed(FieldId field) => Fields.IndexOf(field) >= 0;
    }

    /// <summary>Why a session ended.</summary>
    public readonly struct Disconnect
    {
        internal Disconnect(CloseCode code, string text, Origin origin, bool flushed) => (Code, Text, Origin, Flushed) = (code, text, origin, flushed);

        /// <summary>The cause.</summary>
        public CloseCode Code { get; }
        /// <summary>The cause in words, which the other side may have chosen.</summary>
        public string Text { get; }
        /// <summary>Who ended it.</summary>
        public Origin Origin { get; }
        /// <summary>Whether the side that closed got all its reliable data across first.</summary>
        public bool Flushed { get; }

        /// <inheritdoc/>
        public override string ToString() => $"{Code}: {Text}";
    }

    /// <summary>The events of one <see cref="Endpoint.Poll"/>, for <c>foreach</c>. Leaving the loop early loses none.</summary>
    public struct Events
    {
        private readonly Endpoint endpoint;
        private Event current;

        internal Events(Endpoint endpoint) => (this.endpoint, current) = (endpoint, default);

        /// <summary>The event that was last taken.</summary>
        public readonly Event Current => current;

        /// <summary>For <c>foreach</c>.</summary>
        public readonly Events GetEnumerator() => this;

        /// <summary>Takes the next event, and first completes the tasks whose results came before it.</summary>
        public bool MoveNext() => endpoint.Next(out current);
    }

    /// <summary>One native poll's events, with a copy of all that they point to, so that no span outlives its memory.</summary>
    internal sealed unsafe class Batch
    {
        internal const int Capacity = 256;

        internal readonly lw_event[] Events = new lw_event[Capacity];
        internal readonly string[] Texts = new string[Capacity];
        internal readonly Ticket?[] Tickets = new Ticket?[Capacity];
        internal readonly (int Data, int Fields, int Values)[] Starts = new (int, int, int)[Capacity];
        internal readonly ValueReader Reader = new ValueReader();
        internal FieldId[] Fields = new FieldId[Capacity];
        internal BridgeEvent[] Bridged = Array.Empty<BridgeEvent>();
        internal long Generation;
        internal int Count;
        internal int Taken;

        internal void Fill(ulong endpoint, int capacity)
        {
            nuint count;
            fixed (lw_event* events = Events)
            {
                Library.Check(Native.lw_poll(endpoint, events, (nuint)sizeof(lw_event), (nuint)capacity, &count));
            }
            (Generation, Count, Taken) = (Generation + 1, (int)count, 0);
            var (values, fields) = (Reader.Source.Clear(), 0);
            for (var index = 0; index < Count; index++)
            {
                ref var raw = ref Events[index];
                Texts[index] = *raw.text == 0 ? "" : Utf8.Read(raw.text);
                Tickets[index] = Ticket.Read(raw.ticket_player, raw.ticket_claims);
                Starts[index] = (raw.data_size == 0 ? 0 : values.Store(new ReadOnlySpan<byte>(raw.data, (int)raw.data_size)), fields, values.Count);
                values.CopyFrom(raw.values, raw.value_count);
                if (raw.bridge != null)
                {
                    Buffers.Reserve(ref Bridged, Capacity);
                    Bridged[index] = new BridgeEvent(*raw.bridge);
                }
                Buffers.Reserve(ref Fields, fields + (int)raw.field_count);
                for (nuint field = 0; field < raw.field_count; field++)
                {
                    Fields[fields++] = new FieldId(raw.fields[field]);
                }
            }
        }
    }
}
