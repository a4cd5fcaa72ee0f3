// Tests the clock, inputs, scenes, prediction, rewinding and smoothing.

#nullable enable

using System;
using System.Numerics;
using static Lanewire.Tests.Program;
using static Match;

namespace Lanewire.Tests
{
    internal static class PredictionTests
    {
        internal static readonly Action[] All =
        {
            APredictedFrameHitsWhatItDrewAndMakesNoGarbage, ADespawnedEntityIsReadInTheLoopThatReportsIt, ACallIsRewoundToItsView,
            ABuiltInputIsQuantized, ASmootherHalvesAnError,
        };

        private static Pair Distant(ServerOptions? options = null, Interpolation interpolation = Interpolation.StateAndEvents) =>
            new Pair(Match.Schema, true, options, new ClientOptions { Interpolation = interpolation }, new Faults { Delay = TimeSpan.FromMilliseconds(48) });

        private static void APredictedFrameHitsWhatItDrewAndMakesNoGarbage()
        {
            using var pair = Distant();
            var (server, client, peer, scene) = (pair.Server, pair.Client, pair.Client.PeerId, pair.Client.Scene);
            var (drone, walker) = (Drone.Spawn(server), Walker.Spawn(server, peer));
            var (poses, places, smoother) = (new Pose[1], new Vector2[1], new Smoother());
            var (predicted, replayed, between, hits, allocated, last) = (0u, 0, 0, 0, 0L, default(ServerTime));
            pair.Until(() => scene.Contains(walker.Id) && client.Time != null);
            client.Predict(walker.Id);
            pair.BeforeTick = () =>
            {
                drone.Position = new Vector2(server.CurrentTick, 0);
                if (GetInput(server, peer) is { Missed: false } input)
                {
                    walker.Distance += input.Value.Stride;
                    var seen = server.Rewind(peer).PoseOf(drone.Id).Position.X;
                    hits += Math.Abs(seen - input.Value.Aim) < 0.01 && drone.Position.X - seen > 3 ? 1 : 0;
                }
            };
            for (var frame = 0; frame < 200; frame++)
            {
                // The first frames grow the buffers, and compile.
                if (frame == 100)
                {
                    (allocated, hits) = (GC.GetAllocatedBytesForCurrentThread(), 0);
                }
                pair.Step();
                var now = client.Time!.Value;
                Assert(now.Tick >= last.Tick && now.RenderTick >= last.RenderTick && now.RenderTick < now.Tick && now.Seconds > 0);
                last = now;
                if (client.Reconcile() is { } confirmed)
                {
                    var distance = client.Get(walker.Id, Walker.Fields.Distance);
                    foreach (var number in confirmed.Replay)
                    {
                        distance += GetInput(client, number).Stride;
                        replayed++;
                    }
                    Assert(distance == predicted && confirmed.Replay.Start == confirmed.Input + 1 && !confirmed.Teleported, "the replay differs");
                    smoother.Correct(Pose.At(Vector3.UnitX * predicted), Pose.At(Vector3.UnitX * distance));
                }
                scene.ReadPoses(scene.Entities(Drone.Type), poses);
                scene.ReadColumn<Vector2>(Drone.Fields.Position, scene.Entities(Drone.Type), places);
                Assert(poses[0].Position.X == places[0].X && places[0] == scene.Get(drone.Id, Drone.Fields.Position) && poses[0].Rotation.W == 1);
                between += places[0].X % 1 != 0 ? 1 : 0;
                for (var due = client.InputsDue; due > 0; due--)
                {
                    predicted += GetInput(client, SendInput(client, new Controls((ushort)frame, places[0].X))).Stride;
                }
                Assert(client.InputFraction < 1 && smoother.Smooth(Pose.At(Vector3.UnitX * predicted), TimeSpan.Zero).Position.X == predicted);
            }
            Equal(0L, GC.GetAllocatedBytesForCurrentThread() - allocated);
            Assert(hits > 85 && replayed > 500 && between > 100, $"{hits} hits, {replayed} replayed, {between} between ticks");
            Assert(server.GetInputStats(peer) is { InTime: > 150, Dropped: 0 });
            server.Teleport(walker.Id);
            pair.Until(() => client.Reconcile()?.Teleported == true);
            Refused(ErrorCode.NotAllowed, () => GetInput(client, 9999));
            Refused(ErrorCode.UnknownPeer, () => server.Rewind(new PeerId(9999)));
            Throws<ArgumentException>(() => scene.ReadPoses(scene.Entities(), poses));
            client.Dispose();
            Throws<ObjectDisposedException>(() => scene.Contains(drone.Id));
        }

        private static void ADespawnedEntityIsReadInTheLoopThatReportsIt()
        {
            using var pair = Distant();
            var (scene, player, drone) = (pair.Client.Scene, Player.Spawn(pair.Server), Drone.Spawn(pair.Server));
            (player.Position, drone.Position) = (new Vector3(1, 2, 3), new Vector2(10, 0));
            pair.Server.SetParent(drone.Id, player.Id);
            pair.Until(() => scene.Contains(drone.Id) && pair.Client.Time != null);
            Equal(player.Id, scene.ParentOf(drone.Id));
            pair.Server.Despawn(player.Id);
            Vector3? landed = null;
            pair.OnClient = e => landed = e.Kind == EventKind.Despawned && e.Entity == drone.Id ? scene.PoseOf(e.Entity).Position : landed;
            pair.Until(() => !pair.Client.Contains(drone.Id));
            Assert(scene.Contains(drone.Id) && landed == null, "the despawn did not wait");
            pair.Until(() => landed != null);
            Equal((new Vector3(11, 2, 3), false), (landed!.Value, scene.Contains(drone.Id)));
            pair.Step();
            Refused(ErrorCode.StaleEntity, () => scene.PoseOf(drone.Id));
        }

        private static void ACallIsRewoundToItsView()
        {
            using var pair = Distant(new ServerOptions { MaxRewind = TimeSpan.FromMilliseconds(250) }, Interpolation.Off);
            var (server, client, peer) = (pair.Server, pair.Client, pair.Client.PeerId);
            Assert(client.Time == null && client.Scene.RewoundTick == null);
            Refused(ErrorCode.Argument, () => client.SetInterpolation((Interpolation)9));
            client.SetInterpolation(Interpolation.State);
            pair.Until(() => client.Time?.Tick > 60);
            double? view = null;
            pair.OnServer = e => view = EnterCall.From(e) is { } call ? server.RewindTo(call.Caller, call.ViewTick).RewoundTick : view;
            var drawn = client.Time!.Value.RenderTick;
            _ = new Rpc(client).Enter(1);
            pair.Until(() => view != null);
            Assert(Math.Abs(view!.Value - drawn) < 0.01, $"{drawn} was drawn, and {view} rewound to");
            Equal(server.CurrentTick, server.RewindTo(peer, null).RewoundTick);
            Equal(server.CurrentTick - 15, server.RewindTo(peer, 1).RewoundTick);
        }

        private static void ABuiltInputIsQuantized()
        {
            using var builder = new SchemaBuilder("built");
            Assert(builder.Build().Input == null);
            using var schema = builder.SetInput(new Member("", Kind.F32) { Quantization = new Quantization(0, 8, 0.5) }).Build();
            using var pair = new Pair(schema, clientKnowsSchema: false, clientOptions: new ClientOptions { Clock = true });
            Equal((Kind.F32, 0.5), (pair.Client.Schema.Input!.Type!.Kind, pair.Client.Schema.Input.Quantization!.Value.Step));
            pair.Until(() => pair.Client.Time != null);
            Assert(pair.Server.GetInput(Codec.F32, pair.Client.PeerId) == null);
            Equal(1.5f, pair.Client.GetInput(Codec.F32, pair.Client.SendInput(Codec.F32, 1.6f)));
            Refused(ErrorCode.Value, () => pair.Client.SendInput(Codec.String, "left"));
        }

        private static void ASmootherHalvesAnError()
        {
            var (halfLife, origin) = (TimeSpan.FromMilliseconds(100), Pose.At(Vector3.Zero));
            var smoother = new Smoother(halfLife, snapDistance: 5);
            smoother.Correct(Pose.At(new Vector3(0, 4, 0)), origin);
            Assert(Math.Abs(smoother.Smooth(origin, halfLife).Position.Y - 2) < 0.05 && Math.Abs(smoother.Smooth(origin, halfLife).Position.Y - 1) < 0.05);
            smoother.Reset();
            Equal(0f, smoother.Smooth(origin, TimeSpan.Zero).Position.Y);
            smoother.Correct(Pose.At(new Vector3(0, 6, 0)), origin);
            Equal(0f, smoother.Smooth(origin, TimeSpan.Zero).Position.Y);
        }
    }
}
