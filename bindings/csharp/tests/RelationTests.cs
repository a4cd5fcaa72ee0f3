// Tests parents, groups, lent authority and maps.

#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using static Lanewire.Tests.Program;
using static Match;

namespace Lanewire.Tests
{
    internal static class RelationTests
    {
        internal static readonly Action[] All =
        {
            ParentsAndGroupsArriveWithTheirEvents, ABuiltTypeMayOutliveItsParent, LentWritesAreReviewedWithNoGarbage,
            AChangeOfMapLeavesEveryDespawnedEntityReadable, OnePeerVisitsAnotherMap,
        };

        private static void ParentsAndGroupsArriveWithTheirEvents()
        {
            using var pair = new Pair(Match.Schema, options: new ServerOptions { MaxGroupSize = 1 });
            var (server, client, player, hat) = (pair.Server, pair.Client, Player.Spawn(pair.Server).Id, Hat.Spawn(pair.Server).Id);
            pair.Until(() => client.Contains(hat) && client.Contains(player));
            var seen = new List<(EventKind, EntityId, EntityId, uint?)>();
            pair.OnClient = e => seen.Add((e.Kind, e.Entity, e.Parent, e.Group));
            server.SetParent(hat, player);
            server.SetGroup(hat, 0);
            Refused(ErrorCode.NotAllowed, () => server.SetParent(player, hat));
            Refused(ErrorCode.OverLimit, () => server.SetGroup(player, 0));
            pair.Until(() => seen.Count == 2);
            Equal((EventKind.ParentChanged, hat, player, (uint?)null), seen[0]);
            Equal((EventKind.GroupChanged, hat, default(EntityId), (uint?)0), seen[1]);
            foreach (var side in new Endpoint[] { server, client })
            {
                Equal((player, hat, hat), (side.ParentOf(hat), side.ChildrenOf(player).Single(), side.GroupMembers(0).Single()));
                Assert(side.GroupOf(hat) == 0 && side.GroupOf(player) == null && side.ChildrenOf(hat).Length == 0);
            }
            server.Despawn(player);
            pair.Until(() => !client.Contains(hat));
        }

        private static void ABuiltTypeMayOutliveItsParent()
        {
            using var builder = new SchemaBuilder("built");
            using var schema = builder.Add(new EntityDef("Rider") { ParentDespawns = ParentDespawns.Detach }).Build();
            using var server = Server.Listen(null, schema);
            var (below, above) = (server.Spawn(schema.EntityType("Rider")), server.Spawn(schema.EntityType("Rider")));
            server.SetParent(above, below);
            server.Despawn(below);
            Assert(schema.EntityTypes[0].ParentDespawns == ParentDespawns.Detach && server.ParentOf(above).IsNone);
            Refused(ErrorCode.Config, () => Server.Listen(null, schema, new ServerOptions { WriteBytesPerSecond = 0 }));
        }

        private static void LentWritesAreReviewedWithNoGarbage()
        {
            using var pair = new Pair(Match.Schema);
            var (server, client, hat) = (pair.Server, pair.Client, Hat.Spawn(pair.Server));
            var (held, holder, reviews) = (new Hat(client, hat.Id), default(PeerId), 0);
            pair.Until(() => client.Contains(hat.Id));
            pair.OnClient = e => holder = e.Kind == EventKind.AuthorityChanged ? e.Peer : holder;
            server.SetAuthority(hat.Id, client.PeerId);
            pair.Until(() => holder == client.PeerId);
            Assert(client.HasAuthority(hat.Id) && client.AuthorityOf(hat.Id) == holder && held.Owner.IsNone);
            pair.OnServer = e =>
            {
                Assert(e.Kind == EventKind.Written && e.Tick < server.CurrentTick);
                if (reviews++ % 2 == 0)
                {
                    hat.Tilt = (ushort)(server.Previous(hat.Id, Hat.Fields.Tilt) + 1);
                }
                else
                {
                    server.RejectWrites(hat.Id);
                }
            };
            for (var write = 0; write < 20; write++)
            {
                var before = GC.GetAllocatedBytesForCurrentThread();
                held.Tilt = 1000;
                for (var step = 0; step < 100 && held.Tilt == 1000; step++)
                {
                    pair.Step();
                }
                var allocated = GC.GetAllocatedBytesForCurrentThread() - before;
                Equal((write + 1, 8 + write / 2), (reviews, (int)held.Tilt));
                // The first rounds grow the buffers, and compile.
                Assert(write < 10 || allocated == 0, $"{allocated} bytes");
            }
            server.SetAuthority(hat.Id, default);
            pair.Until(() => holder.IsNone);
            Refused(ErrorCode.NoAuthority, () => held.Tilt = 1);
        }

        private static void AChangeOfMapLeavesEveryDespawnedEntityReadable()
        {
            using var pair = new Pair(Match.Schema);
            var (server, client) = (pair.Server, pair.Client);
            // There are more than fit in one batch.
            var hats = Enumerable.Range(0, 600).Select(_ => Hat.Spawn(server).Id).ToArray();
            pair.Until(() => client.Entities().Length == hats.Length);
            var (tilts, name, loaded) = (0, "", default(MapId));
            pair.OnServer = e => loaded = e.Kind == EventKind.Loaded && e.Peer == client.PeerId ? e.Map : loaded;
            pair.OnClient = e =>
            {
                tilts += e.Kind == EventKind.Despawned ? Hat.From(e)!.Value.Tilt : 0;
                name = e.Kind == EventKind.MapChanged && e.Map == server.MainMap ? e.Text : name;
            };
            var map = server.ChangeMap("dünes", hats.AsSpan(0, 2));
            pair.Until(() => client.IsLoading);
            Equal((600 * 7, "dünes", "dünes", map), (tilts, name, client.MapName, client.Map));
            Assert(server.IsLoading(client.PeerId) && !client.IsSynced && client.Entities().IsEmpty && client.Loaded(map));
            pair.Until(() => client.IsSynced);
            Assert(loaded == map && client.Entities().Length == 2 && client.Contains(hats[1]));
            client.Close();
            Assert(!client.Loaded(map));
        }

        private static void OnePeerVisitsAnotherMap()
        {
            using var pair = new Pair(Match.Schema);
            var (server, client, player) = (pair.Server, pair.Client, Player.Spawn(pair.Server, pair.Client.PeerId));
            var (cellar, litter) = (server.CreateMap("cellar"), Litter.Spawn(server).Id);
            server.SetMap(litter, cellar);
            pair.Until(() => client.Contains(player.Id));
            var unanswered = player.Rpc.Challenge(new Item("q", 1));
            pair.OnClient = e => Assert(e.Kind != EventKind.MapChanged || client.Loaded(e.Map));
            server.MovePeer(client.PeerId, cellar);
            pair.Until(() => client.Contains(litter) && unanswered.IsCompleted);
            Refused(ErrorCode.MapChanged, () => unanswered.GetAwaiter().GetResult());
            Equal((cellar, MapId.First, "cellar"), (server.MapOf(client.PeerId), server.MapOf(player.Id), server.MapName(cellar)));
            server.MovePeer(client.PeerId, MapId.First);
            server.RemoveMap(cellar);
            Refused(ErrorCode.UnknownMap, () => server.MapName(cellar));
            pair.Until(() => client.Contains(player.Id));
        }
    }
}
