// Tests peer sessions over loopback: joining, messages, groups, a change of host, both ways to read events, and threads.

#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Lanewire.Mesh;
using static Lanewire.Tests.Program;

namespace Lanewire.Tests
{
    internal static class MeshTests
    {
        internal static readonly Action[] All =
        {
            ThreePeersOutliveTheirHost, AGroupIsSentToChangedAndDestroyed, ASessionIsFoundWithItsOptions, AFailedJoinNamesItsCause,
            JoinsAndAddressesAreVetted, TheStreamOfEventsEndsWithTheSession, OtherThreadsReadAndSendWhileOneWaits,
            AFullQueueRefusesAndLeavingALoopLosesNoEvent, SendingAndAnEmptyPollMakeNoGarbage, BadArgumentsNameTheirCause, DestroyingEverythingEndsPeers,
        };

        private const string AnyPort = "127.0.0.1:0";
        private static readonly Guid Game = new Guid("5d1c7a0e-3b52-4c8f-9e41-6a2b90d7f3c5");
        private static readonly TimeSpan Patience = TimeSpan.FromSeconds(30);

        private static void ThreePeersOutliveTheirHost()
        {
            using var ada = Host(new PeerOptions { Name = "Ada", Data = Bytes("red\0hat") });
            using var bo = Join(ada, "Bö 🎲");
            using var cy = Join(ada, "Cy");
            Next<PeerEvent.PlayerCreated>(bo, e => e.Player.Id == cy.LocalPlayer);
            var (players, adaId) = (bo.Players, ada.LocalPlayer);
            Equal("Ada, Bö 🎲, Cy", string.Join(", ", players.Select(player => player.Name)));
            Equal((adaId, true, false, "red\0hat"), (players[0].Id, players[0].IsHost, players[0].IsLocal, Text(players[0].Data)));
            Assert(players[0].Address == ada.LocalAddress && players[1].Address == null && players[1].IsLocal);
            Assert(bo.GetRtt(adaId) != null && bo.GetRtt(bo.LocalPlayer) == null);

            var request = cy.SendTo(Target.All, Bytes("hello"), SendFlags.Guaranteed | SendFlags.NoLoopback | SendFlags.Completion);
            var (heard, done) = (Next<PeerEvent.DataReceived>(bo), Next<PeerEvent.Completed>(cy));
            Equal((cy.LocalPlayer, "hello", request, ErrorCode.None), (heard.From, Text(heard.Data), done.Request, done.Error));
            cy.SetInfo("Cyd", Bytes("cap"));
            var renamed = Next<PeerEvent.PlayerUpdated>(bo).Player;
            Equal(("Cyd", "cap"), (renamed.Name, Text(renamed.Data)));

            var closed = Finish(ada.CloseAsync());
            Assert(closed.Reason == Termination.Closed && closed.Flushed && ada.Session == null && ada.LocalPlayer.IsNone);
            Equal("hello", Text(Next<PeerEvent.DataReceived>(ada).Data));
            Assert(ada.Poll().Last() == closed && !ada.Wait(TimeSpan.MaxValue));
            var left = Next<PeerEvent.PlayerDestroyed>(cy);
            Equal((adaId, Departure.Left), (left.Player.Id, left.Reason));
            Equal(bo.LocalAddress, Next<PeerEvent.HostMigrated>(cy).Host.Address);
            Assert(Next<PeerEvent.HostMigrated>(bo).Host.IsLocal);
            Assert(players.Count == 3 && players[2].Name == "Cy" && bo.Players.Count == 2, "a snapshot changed");
            Throws<NotSupportedException>(() => ((IList<Player>)players)[0] = renamed);

            using var di = Join(bo, "Di");
            Refused(ErrorCode.NotHost, () => cy.Kick(di.LocalPlayer));
            bo.Kick(di.LocalPlayer, Bytes("rude"));
            var kicked = Next<PeerEvent.Terminated>(di);
            Equal((Termination.Removed, "rude"), (kicked.Reason, Text(kicked.Data)));
            bo.EndSession(Bytes("over"));
            Equal("over", Text(Next<PeerEvent.Terminated>(cy).Data));
        }

        private static void AGroupIsSentToChangedAndDestroyed()
        {
            using var ada = Host();
            using var bo = Join(ada, "Bo");
            var request = bo.CreateGroup("red", Bytes("flag"));
            var red = Next<PeerEvent.Completed>(bo, e => e.Request == request).Group;
            var created = Next<PeerEvent.GroupCreated>(ada).Group;
            Equal((red, "red", "flag", GroupLifetime.Session), (created.Id, created.Name, Text(created.Data), created.Lifetime));
            bo.AddMember(red, ada.LocalPlayer);
            var added = Next<PeerEvent.MemberAdded>(bo);
            Equal((red, ada.LocalPlayer, ada.LocalPlayer), (added.Group, added.Player, bo.Groups.Single().Members.Single()));
            bo.SendTo(red, Bytes("to red"), SendFlags.Guaranteed);
            Equal("to red", Text(Next<PeerEvent.DataReceived>(ada).Data));
            bo.SetGroupInfo(red, "crimson");
            Equal("crimson", Next<PeerEvent.GroupUpdated>(ada).Group.Name);
            bo.RemoveMember(red, ada.LocalPlayer);
            Equal(ada.LocalPlayer, Next<PeerEvent.MemberRemoved>(ada).Player);
            ada.DestroyGroup(red);
            Equal(red, Next<PeerEvent.GroupDestroyed>(bo).Group.Id);
            Refused(ErrorCode.UnknownGroup, () => bo.SendTo(red, Bytes("late"), SendFlags.None));
            ada.CreateGroup("blue", lifetime: GroupLifetime.UntilEmpty);
            Equal(GroupLifetime.UntilEmpty, Next<PeerEvent.GroupCreated>(bo).Group.Lifetime);
        }

        private static void ASessionIsFoundWithItsOptions()
        {
            using var io = new IoThread();
            var instance = Guid.NewGuid();
            using var ada = Host(new PeerOptions
            {
                Instance = instance,
                SessionName = "Dunes",
                SessionData = Bytes("night"),
                MaxPlayers = 4,
                Password = "sesame",
                HostMigration = false,
                Signing = true,
                IoThread = io,
            });
            using var hidden = Host(new PeerOptions { Discovery = Discovery.Off, IoThread = io });
            var brief = TimeSpan.FromMilliseconds(50);
            FoundSession? found = null;
            Until(() => found != null, () => found = Finish(Peer.FindAsync(ada.LocalAddress, Game, brief)).SingleOrDefault());
            Assert(found!.Address == ada.LocalAddress && found.Rtt > TimeSpan.Zero);
            foreach (var session in new[] { found.Session, ada.Session! })
            {
                Equal((Game, instance, "Dunes", "night"), (session.Application, session.Instance, session.Name, Text(session.Data)));
                Assert(session is { PlayerCount: 1, MaxPlayers: 4, PasswordRequired: true, HostMigration: false, IsSigned: true });
            }
            Assert(hidden.Session is { MaxPlayers: null, PasswordRequired: false, HostMigration: true, IsSigned: false });
            Equal(0, Finish(Peer.FindAsync(hidden.LocalAddress, null, brief)).Count + Finish(Peer.FindAsync(ada.LocalAddress, instance, brief)).Count);

            using var impatience = new CancellationTokenSource();
            var search = Peer.FindAsync(ada.LocalAddress, Game, TimeSpan.FromMilliseconds(300), impatience.Token);
            impatience.Cancel();
            Throws<OperationCanceledException>(() => Finish(search));
        }

        private static void AFailedJoinNamesItsCause()
        {
            using var ada = Host(new PeerOptions { Password = "sesame" });
            var error = Throws<JoinException>(() => Join(ada, "Bo"));
            Assert(error.Message.Contains("the password is wrong"), error.Message);
            Assert(error.Termination is { Reason: Termination.Refused, Refusal: Refusal.WrongPassword, HResult: unchecked((int)0x80158410) });

            using var silent = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));
            var (address, options) = (silent.Client.LocalEndPoint!.ToString()!, Named("Bo"));
            using var impatience = new CancellationTokenSource(20);
            Throws<OperationCanceledException>(() => Finish(Peer.ConnectAsync(address, Game, options, impatience.Token)));
            options.Timeout = TimeSpan.FromMilliseconds(100);
            Equal(Termination.Unreachable, Throws<JoinException>(() => Finish(Peer.ConnectAsync(address, Game, options))).Termination.Reason);
        }

        private static void JoinsAndAddressesAreVetted()
        {
            using var ada = Host(new PeerOptions { VetJoins = true });
            var options = new PeerOptions { Name = "Bo", Data = Bytes("cap"), JoinData = Bytes("ticket"), VetAddresses = true, Listen = AnyPort };
            var joining = Peer.ConnectAsync(ada.LocalAddress, Game, options);
            var asked = Next<PeerEvent.JoinRequest>(ada);
            Equal(("Bo", "cap", "ticket"), (asked.Name, Text(asked.Data), Text(asked.JoinData)));
            Assert(ada.Refuse(asked.Request, Bytes("not yet")) && !ada.Accept(asked.Request));
            Equal("not yet", Text(Throws<JoinException>(() => Finish(joining)).Termination.Data));

            joining = Peer.ConnectAsync(ada.LocalAddress, Game, options);
            asked = Next<PeerEvent.JoinRequest>(ada);
            ada.Accept(asked.Request, Bytes("welcome"));
            using var bo = Finish(joining);
            Equal(("welcome", asked.Address), (Text(Next<PeerEvent.Connected>(bo).Reply), bo.LocalAddress));

            var elders = new List<string>();
            options.VetWhileJoining = elder =>
            {
                elders.Add(elder.Address);
                return true;
            };
            joining = Peer.ConnectAsync(ada.LocalAddress, Game, options);
            ada.Accept(Next<PeerEvent.JoinRequest>(ada).Request);
            var proposed = Next<PeerEvent.AddressProposed>(bo);
            bo.Accept(proposed.Request);
            using var cy = Finish(joining);
            Equal((cy.LocalPlayer, cy.LocalAddress), (proposed.Player, proposed.Address));
            Assert(elders.Single() == bo.LocalAddress && cy.Poll().First() is PeerEvent.Connected);
        }

        private static void TheStreamOfEventsEndsWithTheSession()
        {
            static async Task<string> Names(Peer peer, CancellationToken cancellation = default)
            {
                var names = new List<string>();
                await foreach (var e in peer.EventsAsync(cancellation))
                {
                    names.Add(e.GetType().Name);
                    if (e is PeerEvent.DataReceived)
                    {
                        await peer.DisposeAsync();
                    }
                }
                return string.Join(" ", names);
            }

            using var ada = Host();
            using var bo = Join(ada, "Bo");
            var reading = Names(bo);
            ada.SendTo(bo.LocalPlayer, Bytes("go"), SendFlags.Guaranteed);
            Equal("Connected PlayerCreated PlayerCreated DataReceived PlayerDestroyed PlayerDestroyed Terminated", Finish(reading));
            Assert(bo.IsDisposed && bo.DisposeAsync().AsTask().Wait(Patience));
            Equal(Departure.Left, Next<PeerEvent.PlayerDestroyed>(ada).Reason);

            using var impatience = new CancellationTokenSource(5);
            Throws<OperationCanceledException>(() => Finish(Names(ada, impatience.Token)));
            reading = Names(ada);
            ada.Dispose();
            Equal("", Finish(reading));
        }

        private static void OtherThreadsReadAndSendWhileOneWaits()
        {
            using var ada = Host();
            using var bo = Join(ada, "Bo");
            var senders = Enumerable.Range(0, 4).Select(thread => Task.Run(() =>
            {
                for (var count = 0; count < 100; count++)
                {
                    bo.SendTo(bo.Players[count % 2].Id, new[] { (byte)thread, (byte)count }, SendFlags.Guaranteed);
                }
                return true;
            })).ToArray();
            foreach (var (peer, first) in new[] { (bo, 1), (ada, 0) })
            {
                var heard = Enumerable.Range(0, 200).Select(_ => Next<PeerEvent.DataReceived>(peer).Data.ToArray()).ToLookup(it => it[0], it => (int)it[1]);
                Assert(heard.Count == 4 && heard.All(counts => counts.SequenceEqual(Enumerable.Range(0, 50).Select(it => it * 2 + first))));
            }
            Finish(Task.WhenAll(senders));
        }

        private static void AFullQueueRefusesAndLeavingALoopLosesNoEvent()
        {
            using var ada = Host();
            var (message, sent) = (new byte[1 << 20], 0);
            while (ada.TrySendTo(ada.LocalPlayer, message, SendFlags.Guaranteed, out _))
            {
                message[0] = (byte)++sent;
                Assert(sent < 100, "the queue has no bound");
            }
            Refused(ErrorCode.WouldBlock, () => ada.SendTo(Target.All, message, SendFlags.Guaranteed));
            for (var count = 0; count < sent; count++)
            {
                Equal(count, ada.Poll().OfType<PeerEvent.DataReceived>().First().Data.Span[0]);
            }
            Assert(sent > 1 && !ada.Poll().Any() && ada.TrySendTo(Target.All, message, SendFlags.Guaranteed, out var request) && !request.IsNone);
        }

        private static void SendingAndAnEmptyPollMakeNoGarbage()
        {
            using var ada = Host();
            using var bo = Join(ada, "Bo");
            var (message, garbage) = (Bytes("step"), 0L);
            for (var frame = 0; frame < 10; frame++)
            {
                var before = GC.GetAllocatedBytesForCurrentThread();
                ada.SendTo(Target.All, message, SendFlags.NoLoopback);
                foreach (var e in ada.Poll())
                {
                    throw new InvalidOperationException($"{e} came");
                }
                garbage = GC.GetAllocatedBytesForCurrentThread() - before;
            }
            Equal(0, garbage);
        }

        private static void BadArgumentsNameTheirCause()
        {
            using var ada = Host();
            Refused(ErrorCode.Link, () => Finish(Peer.HostAsync(ada.LocalAddress, Game)));
            Refused(ErrorCode.Link, () => Finish(Peer.FindAsync("127.0.0.1")));
            Refused(ErrorCode.Argument, () => Peer.Connect(null!, Game));
            Refused(ErrorCode.OverLimit, () => Host(Named(new string('a', 129))));
            Refused(ErrorCode.Config, () => Host(new PeerOptions { Timeout = TimeSpan.FromMilliseconds(1) }));
            Throws<ArgumentOutOfRangeException>(() => Host(new PeerOptions { Timeout = TimeSpan.Zero }));
            Throws<ArgumentException>(() => ada.SetInfo("A\0da"));
            Refused(ErrorCode.Argument, () => ada.SendTo(Target.All, default, SendFlags.None));
            Refused(ErrorCode.Argument, () => ada.SendTo(Target.All, Bytes("x"), (SendFlags)16));
            Refused(ErrorCode.UnknownPeer, () => ada.TrySendTo(default(PlayerId), Bytes("x"), SendFlags.None, out _));
            ada.Close();
            Refused(ErrorCode.NotConnected, () => ada.SendTo(Target.All, Bytes("x"), SendFlags.None));
        }

        private static void DestroyingEverythingEndsPeers()
        {
            using var ada = Host();
            using var bo = Join(ada, "Bo");
            Library.DestroyAll();
            Throws<ObjectDisposedException>(() => bo.Poll());
            Throws<ObjectDisposedException>(() => _ = ada.Players);
            using var again = Peer.Host(ada.LocalAddress, Game);
            Assert(again.Players.Single().IsHost);
        }

        private static byte[] Bytes(string text) => Encoding.UTF8.GetBytes(text);

        private static string Text(ReadOnlyMemory<byte> bytes) => Encoding.UTF8.GetString(bytes.Span);

        private static PeerOptions Named(string name) => new PeerOptions { Name = name, Listen = AnyPort };

        private static Peer Host(PeerOptions? options = null) => Finish(Peer.HostAsync(AnyPort, Game, options));

        private static Peer Join(Peer host, string name)
        {
            var peer = Finish(Peer.ConnectAsync(host.LocalAddress, Game, Named(name)));
            Next<PeerEvent.PlayerCreated>(host, e => e.Player.Id == peer.LocalPlayer);
            return peer;
        }

        private static T Finish<T>(Task<T> task)
        {
            Assert(Task.WaitAny(new Task[] { task }, Patience) == 0, "the task did not end");
            return task.GetAwaiter().GetResult();
        }

        /// <summary>Drops the events before it.</summary>
        private static T Next<T>(Peer peer, Func<T, bool>? wanted = null) where T : PeerEvent
        {
            while (true)
            {
                Assert(peer.Wait(Patience), $"no {typeof(T).Name} came");
                if (peer.Poll().OfType<T>().FirstOrDefault(wanted ?? (_ => true)) is { } found)
                {
                    return found;
                }
            }
        }
    }
}
