// The authoritative end of a match.

#nullable enable

using System;
using System.Collections.Generic;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>An authoritative server. In each step of the game, poll it, change the world, and tick.</summary>
    public sealed unsafe partial class Server : Endpoint
    {
        private static readonly FieldValues Defaults = new FieldValues();
        private PeerId[] peers = new PeerId[16];

        private Server(ulong number) : base(number)
        {
        }

        /// <summary>What players join by. Its pins change when the certificate rotates, so ask again before handing it out.</summary>
        public string JoinUrl => JoinUrls.Count > 0 ? JoinUrls[0] : throw new InvalidOperationException("this server listens nowhere");
        /// <summary>What players join by, for each place that the server listens at.</summary>
        public IReadOnlyList<string> JoinUrls => List(Native.lw_server_join_url);
        /// <summary>Each address and port really bound.</summary>
        public IReadOnlyList<string> Addresses => List(Native.lw_server_address);

        /// <summary>The time since the last peer left, or since the start if none has joined. It is zero while any is here or away.</summary>
        public TimeSpan EmptyFor
        {
            get
            {
                ulong time;
                Check(Native.lw_server_empty_for(Id, &time));
                return Units.FromMicroseconds(time);
            }
        }

        /// <summary>Listens at a URL such as "quic://0.0.0.0:7777". Port 0 picks a free port. With null, it has only local clients.</summary>
        public static Server Listen(string? url, Schema schema, ServerOptions? options = null)
        {
            using var memory = new CallMemory();
            var raw = (options ?? new ServerOptions()).ToNative(memory);
            ulong number;
            Library.Check(Native.lw_server_listen(memory.Text(url), memory.Hold(schema), &raw, &number));
            return new Server(number);
        }

        /// <summary>Starts the match at a path such as "/eu/42" on a listener, whose own options hold. The path is free again once it is disposed.</summary>
        public static Server ListenOn(Listener listener, string path, Schema schema, ServerOptions? options = null)
        {
            using var memory = new CallMemory();
            var raw = (options ?? new ServerOptions()).ToNative(memory);
            ulong number;
            Library.Check(Native.lw_server_listen_on(memory.Hold(listener), memory.Text(path), memory.Hold(schema), &raw, &number));
            return new Server(number);
        }

        /// <summary>Ends the tick, and sends its state, calls and messages.</summary>
        public void Tick() => Check(Native.lw_server_tick(Id));

        /// <summary>Takes the place of <see cref="Tick"/> while the game hibernates. Clients still join, leave and exchange messages.</summary>
        public void Idle() => Check(Native.lw_server_idle(Id));

        /// <summary>Admits a client that asked to join. It gives false if the client has given up since.</summary>
        public bool Accept(PeerId peer) => IfPresent(Native.lw_server_accept(Id, peer.Number));

        /// <summary>Turns away a client that asked to join. It gives false if the client has given up since.</summary>
        public bool Refuse(PeerId peer, string? text = null)
        {
            using var memory = new CallMemory();
            return IfPresent(Native.lw_server_refuse(Id, peer.Number, memory.Text(text)));
        }

        /// <summary>Ends a peer's session, perhaps with one of the game's codes. It gives false if the peer has gone.</summary>
        public bool Kick(PeerId peer, CloseCode code = CloseCode.Kicked, string? text = null)
        {
            using var memory = new CallMemory();
            return IfPresent(Native.lw_server_kick(Id, peer.Number, (uint)code, memory.Text(text)));
        }

        /// <summary>The peers that have joined, oldest first. The next call overwrites the span.</summary>
        public ReadOnlySpan<PeerId> Peers()
        {
            nuint count = 0;
            do
            {
                Buffers.Reserve(ref peers, (int)count);
                fixed (PeerId* ids = peers)
                {
                    Check(Native.lw_server_peers(Id, (ulong*)ids, (nuint)peers.Length, &count));
                }
            }
            while ((int)count > peers.Length);
            return peers.AsSpan(0, (int)count);
        }

        /// <summary>Who a peer is.</summary>
        public PeerInfo GetPeer(PeerId peer)
        {
            lock (Gate)
            {
                var info = new lw_peer_info { size = (nuint)sizeof(lw_peer_info) };
                Check(Native.lw_server_peer(Id, peer.Number, &info));
                return new PeerInfo(info);
            }
        }

        /// <summary>Whether a peer is between its <see cref="EventKind.Away"/> and its <see cref="EventKind.Back"/>.</summary>
        public bool IsAway(PeerId peer)
        {
            bool away;
            Check(Native.lw_server_is_away(Id, peer.Number, &away));
            return away;
        }

        /// <summary>Queues a copy of a message. A full reliable queue refuses it with <see cref="ErrorCode.WouldBlock"/>.</summary>
        public void Send(PeerId peer, LaneId lane, ReadOnlySpan<byte> data) => Send(peer, lane, data, mayRefuse: false);

        /// <summary>Like Send, but a full queue gives false.</summary>
        public bool TrySend(PeerId peer, LaneId lane, ReadOnlySpan<byte> data) => Send(peer, lane, data, mayRefuse: true);

        /// <summary>Queues a message for several peers. One whose reliable queue is full is closed as a slow consumer.</summary>
        public void SendToMany(ReadOnlySpan<PeerId> recipients, LaneId lane, ReadOnlySpan<byte> data)
        {
            fixed (PeerId* ids = recipients)
            fixed (byte* bytes = data)
            {
                Check(Native.lw_server_send_to_many(Id, (ulong*)ids, (nuint)recipients.Length, lane.Number, bytes, (nuint)data.Length));
            }
        }

        /// <summary>Queues a message for every peer, like <see cref="SendToMany"/>.</summary>
        public void Broadcast(LaneId lane, ReadOnlySpan<byte> data)
        {
            fixed (byte* bytes = data)
            {
                Check(Native.lw_server_broadcast(Id, lane.Number, bytes, (nuint)data.Length));
            }
        }

        /// <summary>Queues a copy of one of the engine's messages on the bridge. The next tick or flush ends the update.</summary>
        public void Send(PeerId peer, in BridgeMessage message, ReadOnlySpan<byte> data) => Send(peer, message, data, mayRefuse: false);

        /// <summary>Like Send, but a full queue gives false.</summary>
        public bool TrySend(PeerId peer, in BridgeMessage message, ReadOnlySpan<byte> data) => Send(peer, message, data, mayRefuse: true);

        /// <summary>Queues one of the engine's messages for every peer, like <see cref="SendToMany"/>.</summary>
        public void Broadcast(in BridgeMessage message, ReadOnlySpan<byte> data)
        {
            fixed (byte* bytes = data)
            {
                var raw = message.ToNative(bytes, data.Length);
                Check(Native.lw_server_bridge_broadcast(Id, &raw));
            }
        }

        /// <summary>Spawns an entity, in its owner's map or else the main one. Fields without a value have their defaults.</summary>
        public EntityId Spawn(EntityTypeId type, PeerId owner = default, FieldValues? values = null)
        {
            values ??= Defaults;
            ulong entity;
            fixed (uint* fields = values.Fields)
            fixed (byte* storage = values.Values.Storage)
            fixed (lw_value* nodes = values.Values.Resolve(storage))
            {
                Check(Native.lw_server_spawn(Id, type.Number, owner.Number, fields, (nuint)values.Count, nodes, (nuint)values.Values.Count, &entity));
            }
            return new EntityId(entity);
        }

        /// <summary>Removes an entity, and despawns or detaches its children as their types declare.</summary>
        public void Despawn(EntityId entity) => Check(Native.lw_server_despawn(Id, entity.Number));

        /// <summary>Writes one element of a list, by its index, or of a map, at the cost of that element alone.</summary>
        public void SetItem<TKey, T>(EntityId entity, FieldId field, Codec<TKey> keyCodec, TKey key, Codec<T> codec, T item) =>
            WriteItem(entity, field, written.Clear().Add(keyCodec, key).Add(codec, item), keys: 1);

        /// <summary>Appends to a list.</summary>
        public void PushItem<T>(EntityId entity, FieldId field, Codec<T> codec, T item) => WriteItem(entity, field, written.Clear().Add(codec, item), keys: 0);

        /// <summary>Removes one entry of a map, if it is there, or one element of a list.</summary>
        public void RemoveItem<TKey>(EntityId entity, FieldId field, Codec<TKey> keyCodec, TKey key)
        {
            fixed (byte* storage = written.Clear().Add(keyCodec, key).Storage)
            fixed (lw_value* node = written.Resolve(storage))
            {
                Check(Native.lw_server_remove_item(Id, entity.Number, field.Number, node));
            }
        }

        private void WriteItem(EntityId entity, FieldId field, Values values, int keys)
        {
            fixed (byte* storage = values.Storage)
            fixed (lw_value* nodes = values.Resolve(storage))
            {
                Check(Native.lw_server_set_item(Id, entity.Number, field.Number, keys == 0 ? null : nodes, nodes + keys, (nuint)(values.Count - keys)));
            }
        }

        private bool IfPresent(int result)
        {
            Check(result == Native.LW_ERROR_UNKNOWN_PEER ? Native.LW_OK : result);
            return result == Native.LW_OK;
        }

        private List<string> List(Utf8.Listing listing)
        {
            lock (Gate)
            {
                return Utf8.List(listing, Id);
            }
        }
    }
}
