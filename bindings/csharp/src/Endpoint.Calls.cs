// Makes calls, completes their tasks, and answers requests.

#nullable enable

using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Lanewire.Interop;

namespace Lanewire
{
    public abstract partial class Endpoint
    {
        private readonly Dictionary<ulong, Pending> requests = new Dictionary<ulong, Pending>();
        private readonly Values arguments = new Values();

        /// <summary>An empty list for the arguments of the next call. It is the same one each time.</summary>
        public Values Arguments() => arguments.Clear();

        /// <summary>Calls an RPC and ignores any result. Arguments that are left off the end have their defaults.</summary>
        /// <param name="rpc">The RPC.</param>
        /// <param name="args">Its arguments, in the schema's order.</param>
        /// <param name="entity">The entity that it is called on, unless it is global.</param>
        /// <param name="peer">The recipient of a server's RPC to one peer.</param>
        public void Call(RpcId rpc, Values args, EntityId entity = default, PeerId peer = default) => Start(rpc, args, entity, peer);

        /// <summary>
        /// Calls an RPC that has a result. The task ends inside a later <see cref="Poll"/>: with the result, with a
        /// <see cref="LanewireException"/>, or cancelled. Cancelling does not stop the other side from running the call.
        /// </summary>
        public Task<T> CallAsync<T>(
            RpcId rpc, Values args, Codec<T> result, EntityId entity = default, PeerId peer = default, CancellationToken cancellation = default)
        {
            if (cancellation.IsCancellationRequested)
            {
                return Task.FromCanceled<T>(cancellation);
            }
            if (Schema.Rpcs[(int)Math.Min(rpc.Number, int.MaxValue)].Returns == null)
            {
                throw new ArgumentException("this RPC has no result, so its task would never end; use Call", nameof(rpc));
            }
            var pending = new Pending<T>(result) { Cancellation = cancellation };
            requests.Add(Start(rpc, args, entity, peer), pending);
            return pending.Source.Task;
        }

        internal unsafe void Reply<T>(uint rpc, ulong peer, ulong call, Codec<T> codec, T result)
        {
            var values = written.Clear().Add(codec, result);
            fixed (byte* storage = values.Storage)
            fixed (lw_value* nodes = values.Resolve(storage))
            {
                Check(Native.lw_reply(Id, rpc, peer, call, nodes, (nuint)values.Count));
            }
        }

        internal unsafe void ReplyError(uint rpc, ulong peer, ulong call, string error)
        {
            using var memory = new CallMemory();
            Check(Native.lw_reply_error(Id, rpc, peer, call, memory.Text(error)));
        }

        private unsafe ulong Start(RpcId rpc, Values args, EntityId entity, PeerId peer)
        {
            ulong call;
            fixed (byte* storage = args.Storage)
            fixed (lw_value* nodes = args.Resolve(storage))
            {
                Check(Native.lw_call(Id, rpc.Number, entity.Number, peer.Number, nodes, (nuint)args.Count, &call));
            }
            return call;
        }

        private void Complete(in Event reply)
        {
            if (requests.Remove(reply.Raw.call, out var pending))
            {
                pending.Complete(reply);
            }
        }

        /// <summary>Tokens are looked at and not subscribed to, so that no timer's thread resumes the game's code.</summary>
        private void CancelRequests()
        {
            List<ulong>? cancelled = null;
            foreach (var request in requests)
            {
                if (request.Value.Cancellation.IsCancellationRequested)
                {
                    (cancelled ??= new List<ulong>()).Add(request.Key);
                }
            }
            for (var index = 0; index < cancelled?.Count; index++)
            {
                if (requests.Remove(cancelled[index], out var pending))
                {
                    pending.Cancel();
                }
            }
        }

        private void AbandonRequests()
        {
            var abandoned = new List<Pending>(requests.Values);
            requests.Clear();
            abandoned.ForEach(pending => pending.Fail(new LanewireException(ErrorCode.Disconnected, "the endpoint was disposed before a result came")));
        }

        private abstract class Pending
        {
            internal CancellationToken Cancellation { get; set; }

            internal abstract void Complete(in Event reply);

            internal abstract void Fail(Exception error);

            internal abstract void Cancel();
        }

        private sealed class Pending<T> : Pending
        {
            private readonly Codec<T> codec;

            internal Pending(Codec<T> codec) => this.codec = codec;

            internal TaskCompletionSource<T> Source { get; } = new TaskCompletionSource<T>();

            internal override void Complete(in Event reply)
            {
                T result;
                try
                {
                    result = reply.Error == ErrorCode.None ? reply.Arguments().Read(codec) : throw new LanewireException(reply.Error, reply.Text);
                }
                catch (Exception error)
                {
                    Fail(error);
                    return;
                }
                Source.SetResult(result);
            }

            internal override void Fail(Exception error) => Source.SetException(error);

            internal override void Cancel() => Source.TrySetCanceled(Cancellation);
        }
    }

    /// <summary>A call that waits for its result. Answer it once, now or later; otherwise it times out for its caller.</summary>
    public readonly struct Request
    {
        private readonly Endpoint endpoint;
        private readonly uint rpc;
        private readonly ulong peer;
        private readonly ulong call;

        internal Request(Endpoint endpoint, uint rpc, ulong peer, ulong call) => (this.endpoint, this.rpc, this.peer, this.call) = (endpoint, rpc, peer, call);

        /// <summary>Answers with the result.</summary>
        public void Reply<T>(Codec<T> codec, T result) => endpoint.Reply(rpc, peer, call, codec, result);

        /// <summary>Answers with <see cref="ErrorCode.Failed"/> and up to 1,000 bytes of text.</summary>
        public void ReplyError(string error) => endpoint.ReplyError(rpc, peer, call, error);
    }
}
