// Tests calls, lanes and admission.

#nullable enable

using System;
using System.Collections.Generic;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using static Lanewire.Tests.Program;
using static Match;

namespace Lanewire.Tests
{
    internal static class SessionTests
    {
        internal static readonly Action[] All =
        {
            CallsGoBothWaysAndResumeInsidePoll, ARequestEndsByErrorCancellationTimeoutOrDisposal, LanesCarryMessagesAndPushBack,
            LeavingAPollEarlyLosesNoneOfTenThousandEvents, AdmissionAndAsyncEventsWorkOverQuic,
        };

        private static void Fails(ErrorCode code, Task task) => Refused(code, task.GetAwaiter().GetResult);

        private static void CallsGoBothWaysAndResumeInsidePoll()
        {
            using var pair = new Pair(Match.Schema);
            pair.OnServer = e => EnterCall.From(e)?.Reply(EnterCall.From(e)!.Value.Seed + 1);
            pair.OnClient = e => ChallengeCall.From(e)?.Reply(new Item(ChallengeCall.From(e)!.Value.Item.Label + "ü", 2));
            var thread = Thread.CurrentThread;
            async Task<(ulong, string)> Play()
            {
                var number = await new Rpc(pair.Client).Enter(6);
                Equal(thread, Thread.CurrentThread);
                return (number, (await Player.Spawn(pair.Server, pair.Client.PeerId).Rpc.Challenge(new Item("q", 1))).Label);
            }
            var played = Play();
            pair.Until(() => played.IsCompleted);
            Equal((7ul, "qü"), played.Result);
        }

        private static void ARequestEndsByErrorCancellationTimeoutOrDisposal()
        {
            using var pair = new Pair(Match.Schema);
            using var source = new CancellationTokenSource();
            var (rpc, calls) = (new Rpc(pair.Client), new List<EnterCall>());
            pair.OnServer = e => calls.Add(EnterCall.From(e)!.Value);
            var (failed, cancelled, ignored) = (rpc.Enter(1), rpc.Enter(2, source.Token), rpc.Enter(3));
            pair.Until(() => calls.Count == 3);
            source.Cancel();
            Assert(!cancelled.IsCompleted, "a task ended outside Poll");
            calls[1].Reply(0);
            calls[0].ReplyError("not today");
            pair.Until(() => ignored.IsCompleted);
            Assert(cancelled.IsCanceled && rpc.Enter(4, source.Token).IsCanceled);
            Equal("not today", failed.Exception!.InnerException!.Message);
            Fails(ErrorCode.Failed, failed);
            Fails(ErrorCode.Timeout, ignored);
            var abandoned = rpc.Enter(5);
            pair.Client.Dispose();
            Assert(abandoned.IsCompleted);
            Fails(ErrorCode.Disconnected, abandoned);
        }

        private static void LanesCarryMessagesAndPushBack()
        {
            using var pair = new Pair(Match.Schema, options: new ServerOptions { QueueBytes = 4096 });
            var (heard, writable) = (new HashSet<(LaneId?, string)>(), false);
            pair.OnServer = e => pair.Server.Broadcast(e.Lane!.Value, e.Data);
            pair.OnClient = e => heard.Add((e.Lane, Encoding.UTF8.GetString(e.Data)));
            foreach (var lane in new[] { Lanes.Reliable, LaneId.Unreliable, LaneId.Sequenced })
            {
                pair.Client.Send(lane, Encoding.UTF8.GetBytes($"on {lane}"));
                pair.Until(() => heard.Contains((lane, $"on {lane}")));
            }
            Equal(1ul, pair.Client.GetTraffic(LaneId.Sequenced).MessagesReceived);
            Equal("memory", pair.Server.GetStats(pair.Server.Peers()[0]).Transport);
            Until(() => !pair.Server.TrySend(pair.Client.PeerId, LaneId.Reliable, new byte[1000]), () => { });
            Refused(ErrorCode.WouldBlock, () => pair.Server.Send(pair.Client.PeerId, LaneId.Reliable, new byte[1000]));
            pair.OnServer = e => writable |= e.Kind == EventKind.Writable;
            pair.Until(() => writable);
        }

        private static void LeavingAPollEarlyLosesNoneOfTenThousandEvents()
        {
            using var pair = new Pair(Match.Schema);
            var next = 0;
            for (var number = 0; number < 10_000; number++)
            {
                pair.Server.SendToMany(pair.Server.Peers(), LaneId.Reliable, BitConverter.GetBytes(number));
            }
            pair.OnClient = e => Equal(next++, BitConverter.ToInt32(e.Data));
            Until(() => next == 10_000, () =>
            {
                pair.Server.Tick();
                foreach (var e in pair.Client.Poll())
                {
                    pair.OnClient(e);
                    break;
                }
                pair.Step();
            });
        }

        private static void AdmissionAndAsyncEventsWorkOverQuic()
        {
            using var server = Server.Listen("quic://127.0.0.1:0", Match.Schema, new ServerOptions { AskAdmission = true });
            var url = server.JoinUrl;
            async Task<string> Join(byte ticket)
            {
                using var client = await Client.ConnectAsync(url, Match.Schema, new ClientOptions { JoinData = new[] { ticket } });
                var log = new List<string>();
                await foreach (var e in client.EventsAsync())
                {
                    log.Add(e.Kind == EventKind.Disconnected ? e.Disconnect.ToString() : e.Kind.ToString());
                }
                return $"{log[0]}, {log[log.Count - 1]}";
            }
            var (good, bad) = (Join(1), Join(2));
            Until(() => good.IsCompleted && bad.IsCompleted, () =>
            {
                server.Wait(TimeSpan.FromMilliseconds(5));
                foreach (var e in server.Poll())
                {
                    if (e.Kind == EventKind.JoinRequest)
                    {
                        Assert(e.Data[0] == 1 ? server.Accept(e.Peer) : server.Refuse(e.Peer, "no ticket"));
                    }
                    else if (e.Kind == EventKind.Joined)
                    {
                        Equal("quic", server.GetPeer(e.Peer).Transport);
                        server.Kick(e.Peer, CloseCode.Game + 7, "bye");
                    }
                }
                server.Tick();
            });
            Equal("Connected, 1007: bye", good.Result);
            Equal("Refused: no ticket", Throws<ConnectException>(() => bad.GetAwaiter().GetResult()).Reason.ToString());
            using var soon = new CancellationTokenSource(50);
            Throws<OperationCanceledException>(() => Client.ConnectAsync(url, null, null, soon.Token).GetAwaiter().GetResult());
        }
    }
}
