// Tests teams, rooms, viewpoints, budgets and usage.

#nullable enable

using System;
using System.Linq;
using System.Numerics;
using static Game9ABC_;
using static Lanewire.Tests.Program;

namespace Lanewire.Tests
{
    internal static class InterestTests
    {
        internal static readonly Action[] All =
        {
            ReplicationOptionsSurviveTheGeneratorAndTheBuilder, ViewpointsRoomsAndTeamsDecideWhatAPeerSees, AShortBudgetGoesByPriority,
            UsageIsCountedOnBothSides, BadInterestIsRefused,
        };

        private static void ReplicationOptionsSurviveTheGeneratorAndTheBuilder()
        {
            using var builder = new SchemaBuilder("copy");
            using var copy = builder.Add(Game9ABC_.Schema.EntityTypes[(int)Scout.Type.Number]).Build();
            var scout = copy.EntityTypes[0];
            Equal((Interest.Distance, 0.1f, 7.5f, Audience.Team), (scout.Interest, scout.Priority, scout.UpdateRate, scout.Fields[1].To));
            Refused(ErrorCode.Schema, () => builder.Add(new EntityDef("Odd") { UpdateRate = -1 }).Build());
        }

        private static void ViewpointsRoomsAndTeamsDecideWhatAPeerSees()
        {
            using var pair = new Pair(Game9ABC_.Schema);
            var (server, peer, scout) = (pair.Server, pair.Client.PeerId, Scout.Spawn(pair.Server));
            void Expect(bool seen) => pair.Until(() => pair.Client.Contains(scout.Id) == seen);
            (scout.At, scout.Plan) = (new Vector2(100, 200), 9);
            server.SetViewpoints(peer, new[] { Viewpoint.At(default, 1), Viewpoint.At(new Vector3(100, 200, 3), 5) });
            Expect(true);
            server.SetViewpoints(peer, default);
            Expect(false);
            server.SetViewpoint(peer, Viewpoint.Following(scout.Id, 1));
            Expect(true);

            server.SetRoom(scout.Id, 0);
            Expect(false);
            server.JoinRoom(peer, 0);
            Expect(true);
            var replica = new Scout(pair.Client, scout.Id);
            Assert(server.RoomOf(scout.Id) == 0 && server.TeamOf(peer) == null && replica.Plan == 0);
            server.SetTeam(peer, uint.MaxValue);
            server.SetTeam(scout.Id, uint.MaxValue);
            pair.Until(() => replica.Plan == 9);
            Assert(server.TeamOf(peer) == uint.MaxValue && server.TeamOf(scout.Id) == uint.MaxValue);
            server.SetTeam(scout.Id, null);
            pair.Until(() => replica.Plan == 0);
            server.LeaveRoom(peer, 0);
            Expect(false);
        }

        private static void AShortBudgetGoesByPriority()
        {
            using var pair = new Pair(Match.Schema);
            pair.Server.SetSnapshotBytes(pair.Client.PeerId, 64);
            var values = new FieldValues().Set(Match.Player.Fields.Title, "ten bytes.");
            var ids = Enumerable.Range(0, 100).Select(_ => Match.Player.Spawn(pair.Server, default, values).Id).ToArray();
            pair.Server.SetPriority(ids[50], 1000);
            pair.Until(() => pair.Client.Entities().Length > 0);
            Assert(pair.Client.Contains(ids[50]), "the urgent entity waited");
            Assert(pair.Client.Entities().Length < 10, "the budget was passed");
        }

        private static void UsageIsCountedOnBothSides()
        {
            using var pair = new Pair(Game9ABC_.Schema);
            var scout = Scout.Spawn(pair.Server, pair.Client.PeerId, new FieldValues().Set(Scout.Fields.At, new Vector2(1, 2)));
            var called = false;
            pair.OnClient = e => called |= e.Kind == EventKind.Call;
            var rpc = Game9ABC_.Schema.Rpc("Delete");
            pair.Server.Call(rpc, pair.Server.Arguments().Add(Codec.U8, (byte)1), default, default);
            pair.Until(() => called && pair.Client.Contains(scout.Id));
            foreach (var side in new Endpoint[] { pair.Server, pair.Client })
            {
                var (type, field) = (side.GetUsage(Scout.Type), side.GetUsage(Scout.Fields.At));
                Assert(field.Count == 1 && field.Bytes > 1 && type.Bytes > field.Bytes && side.GetUsage(rpc).Count == 1);
                Refused(ErrorCode.NotInSchema, () => side.GetUsage(new RpcId(99)));
            }
            Equal((60.0, 0.0), (pair.Server.GetStats(pair.Client.PeerId).SnapshotRate, pair.Client.GetStats().SnapshotRate));
        }

        private static void BadInterestIsRefused()
        {
            using var pair = new Pair(Game9ABC_.Schema);
            var (server, peer, scout) = (pair.Server, pair.Client.PeerId, Scout.Spawn(pair.Server).Id);
            Throws<ArgumentException>(() => Viewpoint.Following(default, 1));
            Refused(ErrorCode.Config, () => server.SetViewpoint(peer, Viewpoint.At(default, -1)));
            Refused(ErrorCode.OverLimit, () => server.SetViewpoints(peer, Enumerable.Repeat(Viewpoint.At(default, 1), 65).ToArray()));
            Refused(ErrorCode.Config, () => server.SetPriority(scout, float.NaN));
            Refused(ErrorCode.UnknownPeer, () => server.SetTeam(new PeerId(999), 1));
            Refused(ErrorCode.Config, () => Server.Listen(null, Game9ABC_.Schema, new ServerOptions { GridCellSize = 0 }));
            Refused(ErrorCode.Config, () => Server.Listen(null, Game9ABC_.Schema, new ServerOptions { ViewMargin = -1 }));
        }
    }
}
