// A client that joins the URL that it is given, fires once, and watches its health fall.

using System;
using System.Numerics;
using System.Threading.Tasks;
using Lanewire;
using static Game;

using var client = await Client.ConnectAsync(args[0], Game.Schema);
Task? shot = null;
byte health = 100;

while (client.Status == ClientStatus.Connected && (health == 100 || shot?.IsCompleted != true))
{
    client.Wait(TimeSpan.FromMilliseconds(16));
    foreach (var e in client.Poll())
    {
        if (e.Kind == EventKind.Spawned && Player.From(e) is { } me && me.Owner == client.PeerId)
        {
            shot = Shoot(me);
        }
        else if (e.Changed(Player.Fields.Health) && Player.From(e) is { } player)
        {
            health = player.Health;
        }
    }
}
await (shot ?? throw new InvalidOperationException("the server left before it spawned a player"));
Console.WriteLine($"health: {health}");

// This resumes inside Poll, on the game's thread.
static async Task Shoot(Player me) => Console.WriteLine($"hit: {await me.Rpc.Fire(Vector3.UnitY)}");
