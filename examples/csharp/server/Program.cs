// A server that gives each player an entity and judges its shots. It ends when a player leaves, after a minute,
// or on SIGTERM or Ctrl-C.

using System;
using System.Runtime.InteropServices;
using System.Threading;
using Lanewire;
using static Game;

using var stop = new CancellationTokenSource(TimeSpan.FromMinutes(1));
using var onInterrupt = PosixSignalRegistration.Create(PosixSignal.SIGINT, Stop);
using var onTerminate = PosixSignalRegistration.Create(PosixSignal.SIGTERM, Stop);
using var server = Server.Listen("quic://127.0.0.1:0", Game.Schema);
using var pacer = new Pacer(60);
Console.WriteLine(server.JoinUrl);

while (!stop.IsCancellationRequested)
{
    foreach (var e in server.Poll())
    {
        if (e.Kind == EventKind.Joined)
        {
            Player.Spawn(server, e.Peer);
        }
        else if (FireCall.From(e) is { } fire)
        {
            // A shot straight up comes down again.
            var (player, hit) = (fire.Target, fire.Direction.Y > 0.9f);
            player.Health = (byte)Math.Max(player.Health - (hit ? 10 : 0), 0);
            fire.Reply(hit);
        }
        else if (e.Kind == EventKind.Left)
        {
            return;
        }
    }
    server.Tick();
    pacer.Wait();
}
// Disposing of the server waits until the players have this, and all that was sent before it.
server.Close(CloseCode.Closed, "the server was told to stop");

void Stop(PosixSignalContext signal)
{
    signal.Cancel = true;
    stop.Cancel();
}
