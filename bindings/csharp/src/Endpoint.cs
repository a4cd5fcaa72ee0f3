// What a server and a client share: polling, sending and closing.

#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>A server or a client. Use it from one thread at a time.</summary>
    public abstract partial class Endpoint : NativeObject
    {
        private readonly Batch batch = new Batch();
        private Schema? schema;

        /// <summary>Whether the library may have more events in this round of polling.</summary>
        private bool more;

        private protected Endpoint(ulong number) : base(number)
        {
            Library.Track(this);
        }

        /// <summary>Its schema. A client that was given none has the server's once it has connected.</summary>
        public unsafe Schema Schema
        {
            get
            {
                if (schema == null || schema.IsDisposed)
                {
                    ulong number;
                    Check(Native.lw_get_schema(Id, &number));
                    schema = new Schema(number);
                }
                return schema;
            }
        }

        /// <summary>On a server, the tick being built. On a client, the newest that the server is known to have reached.</summary>
        public unsafe ulong CurrentTick
        {
            get
            {
                ulong tick;
                Check(Native.lw_get_tick(Id, &tick));
                return tick;
            }
        }

        /// <summary>Held while the library's pointers are copied from, so that another thread's call cannot free them.</summary>
        internal object Gate { get; } = new object();

        /// <summary>The events that have arrived. Go through them in every frame: this also acknowledges, and completes tasks.</summary>
        public Events Poll()
        {
            _ = Id;
            more = true;
            CancelRequests();
            return new Events(this);
        }

        /// <summary>
        /// Polls and flushes by itself, until a client's session ends or the token is cancelled. Nothing polls while the
        /// loop's body runs, so the body must not await a request of this endpoint.
        /// </summary>
        public async IAsyncEnumerable<Event> EventsAsync([EnumeratorCancellation] CancellationToken cancellation = default)
        {
            while (true)
            {
                cancellation.ThrowIfCancellationRequested();
                foreach (var happened in Poll())
                {
                    yield return happened;
                }
                if (IsDisposed || this is Client { Status: ClientStatus.Disconnected })
                {
                    yield break;
                }
                Flush();
                await Task.Delay(1, cancellation);
            }
        }

        /// <summary>Sends what is queued now. A server's state, and its calls that name entities, wait for its tick.</summary>
        public void Flush() => Check(Native.lw_flush(Id));

        /// <summary>Blocks until something has arrived to poll, or returns false after the timeout. A client flushes first.</summary>
        public unsafe bool Wait(TimeSpan timeout)
        {
            var arrived = batch.Taken < batch.Count;
            if (!arrived)
            {
                Check(Native.lw_wait(Id, Units.Microseconds(timeout), &arrived));
            }
            return arrived;
        }

        /// <summary>Ends a client's session, or all of a server's. Go on polling to learn whether reliable data arrived.</summary>
        public unsafe void Close(CloseCode code = CloseCode.Closed, string? text = null)
        {
            using var memory = new CallMemory();
            Check(Native.lw_close(Id, (uint)code, memory.Text(text)));
        }

        /// <summary>Closes and destroys it. Requests that still wait fail with <see cref="ErrorCode.Disconnected"/>.</summary>
        public override void Dispose()
        {
            lock (Gate)
            {
                base.Dispose();
            }
            schema?.Dispose();
            AbandonRequests();
        }

        /// <summary>The figures of a client's session, or of a server's with <paramref name="peer"/>.</summary>
        public unsafe PeerStats GetStats(PeerId peer = default)
        {
            var raw = new lw_stats { size = (nuint)sizeof(lw_stats) };
            Check(Native.lw_get_stats(Id, peer.Number, &raw));
            return new PeerStats(raw);
        }

        /// <summary>The figures of one lane of that session.</summary>
        public unsafe Traffic GetTraffic(LaneId lane, PeerId peer = default)
        {
            var raw = new lw_traffic { size = (nuint)sizeof(lw_traffic) };
            Check(Native.lw_get_traffic(Id, peer.Number, lane.Number, &raw));
            return new Traffic(raw);
        }

        /// <summary>The figures of that session's snapshots.</summary>
        public Traffic GetStateTraffic(PeerId peer = default) => GetTraffic(new LaneId(Native.LW_TRAFFIC_STATE), peer);

        /// <summary>The figures of that session's RPCs, clients' writes and big records.</summary>
        public Traffic GetCallTraffic(PeerId peer = default) => GetTraffic(new LaneId(Native.LW_TRAFFIC_CALLS), peer);

        /// <summary>The records of one entity type.</summary>
        public unsafe Usage GetUsage(EntityTypeId type)
        {
            var raw = new lw_usage { size = (nuint)sizeof(lw_usage) };
            Check(Native.lw_get_type_usage(Id, type.Number, &raw));
            return new Usage(raw);
        }

        /// <summary>The values of one field. Their bytes are also in its type's.</summary>
        public unsafe Usage GetUsage(FieldId field)
        {
            var raw = new lw_usage { size = (nuint)sizeof(lw_usage) };
            Check(Native.lw_get_field_usage(Id, field.Number, &raw));
            return new Usage(raw);
        }

        /// <summary>The calls of one RPC, with the bytes of calls and replies in both directions.</summary>
        public unsafe Usage GetUsage(RpcId rpc)
        {
            var raw = new lw_usage { size = (nuint)sizeof(lw_usage) };
            Check(Native.lw_get_rpc_usage(Id, rpc.Number, &raw));
            return new Usage(raw);
        }

        /// <summary>The place in the batch is kept here, so code that a task resumes may itself poll or dispose.</summary>
        internal bool Next(out Event happened)
        {
            while (!IsDisposed && (batch.Taken < batch.Count || (more && Refill(Batch.Capacity))))
            {
                happened = new Event(this, batch, batch.Taken++);
                if (happened.Raw.kind != Native.LW_EVENT_REPLY)
                {
                    return true;
                }
                Complete(happened);
            }
            happened = default;
            return false;
        }

        /// <summary>The next event, which stays to be polled.</summary>
        private protected Event? Peek() => batch.Taken < batch.Count || Refill(1) ? new Event(this, batch, batch.Taken) : (Event?)null;

        private protected unsafe bool Send(PeerId peer, LaneId lane, ReadOnlySpan<byte> data, bool mayRefuse)
        {
            fixed (byte* bytes = data)
            {
                return Queued(Native.lw_send(Id, peer.Number, lane.Number, bytes, (nuint)data.Length), mayRefuse);
            }
        }

        private bool Queued(int result, bool mayRefuse)
        {
            Check(mayRefuse && result == Native.LW_ERROR_WOULD_BLOCK ? Native.LW_OK : result);
            return result == Native.LW_OK;
        }

        private bool Refill(int capacity)
        {
            lock (Gate)
            {
                batch.Fill(Id, capacity);
                GC.KeepAlive(this);
            }
            more = batch.Count == capacity;
            return batch.Count > 0;
        }
    }
}
