// Tests what the library asks of its process: loading, threads, sockets and metadata. It reads Linux's /proc.

#nullable enable

using System;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;
using static Lanewire.Tests.Program;

namespace Lanewire.Tests
{
    internal static class HostTests
    {
        internal static readonly Action[] All =
        {
            AnOlderLibraryIsAVersionError, AHundredCyclesLeaveNoThreadOrSocket, DestroyingEverythingLeavesTheLibraryUsable,
#if NET
            TheAssemblyUsesNoReflectionAndNoCallback,
#else
            AHundredDomainReloadsLeaveNoThreadOrSocket,
#endif
        };

        internal static void AMissingLibraryNamesTheFileAndThePlatform()
        {
            var message = Throws<DllNotFoundException>(() => Schema.FromToml("")).Message;
            Assert(message.Contains("liblanewire_c.so for linux-"), message);
        }

        private static void AnOlderLibraryIsAVersionError()
        {
            var error = Throws<LanewireException>(() => Library.Require(Interop.Native.LW_ABI_VERSION + 1));
            Assert(error.Code == ErrorCode.Version && error.Message.Contains("update the library"), error.Message);
        }

        private static void AHundredCyclesLeaveNoThreadOrSocket()
        {
            var (before, address) = (Resources(), "127.0.0.1:0");
            for (var cycle = 0; cycle < 99; cycle++)
            {
                var (server, client) = Connect(address);
                address = server.Addresses[0];
                Assert(Resources() is var during && during.Threads > before.Threads && during.Sockets > before.Sockets, "the count sees nothing");
                client.Dispose();
                server.Dispose();
            }
            // Mono scans stacks conservatively, so the forgotten pair is made on a thread that then ends.
            var forgetful = new Thread(() => Connect(address));
            forgetful.Start();
            forgetful.Join();
            Until(() => Resources() == before, Collect);
        }

        private static void DestroyingEverythingLeavesTheLibraryUsable()
        {
            var before = Resources();
            for (var round = 0; round < 2; round++)
            {
                var (server, client) = Connect("127.0.0.1:0");
                Library.DestroyAll();
                Until(() => Resources() == before, () => Thread.Sleep(1));
                Throws<ObjectDisposedException>(server.Tick);
                client.Dispose();
            }
        }

        /// <summary>What one domain does before it is unloaded. It disposes of nothing.</summary>
        internal static void PlayInDomain()
        {
            var domain = AppDomain.CurrentDomain;
            var (server, client) = Connect((string)domain.GetData("address")!);
            domain.SetData("address", server.Addresses[0]);
            domain.SetData("kept", new object[] { server, client });
            if (domain.GetData("forgetful") == null)
            {
                domain.DomainUnload += (_, _) => Library.DestroyAll();
            }
        }

#if !NET
        // Unity reloads scripts by unloading their domain. The last one here has only its finalizers to rely on.
        private static void AHundredDomainReloadsLeaveNoThreadOrSocket()
        {
            var (before, address) = (Resources(), (object)"127.0.0.1:0");
            for (var cycle = 0; cycle < 100; cycle++)
            {
                var domain = AppDomain.CreateDomain($"scripts {cycle}");
                domain.SetData("address", address);
                domain.SetData("forgetful", cycle == 99 ? "yes" : null);
                Equal(0, domain.ExecuteAssembly(typeof(HostTests).Assembly.Location, new[] { "--in-domain" }));
                address = domain.GetData("address");
                Assert(Resources().Sockets > before.Sockets, "the count sees nothing");
                AppDomain.Unload(domain);
                Until(() => Resources() == before, () => Thread.Sleep(1));
            }
        }
#endif

        private static (Server, Client) Connect(string address)
        {
            var linger = TimeSpan.FromMilliseconds(20);
            var server = Server.Listen($"quic://{address}", Match.Schema, new ServerOptions { Linger = linger });
            var client = Client.Connect(server.JoinUrl, Match.Schema, new ClientOptions { Linger = linger });
            Collect();
            Until(() => client.IsSynced, () =>
            {
                for (var events = server.Poll(); events.MoveNext();)
                {
                    Assert(events.Current.Kind == EventKind.Joined);
                }
                server.Tick();
                client.Wait(TimeSpan.FromMilliseconds(2));
                for (var events = client.Poll(); events.MoveNext();)
                {
                    Assert(events.Current.Kind != EventKind.Disconnected, events.Current.Text);
                }
            });
            return (server, client);
        }

        private static void Collect()
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }

        private static (int Threads, int Sockets) Resources()
        {
            var target = new byte[7];
            bool IsSocket(string path) => (long)readlink(path, target, (IntPtr)target.Length) > 0 && Encoding.ASCII.GetString(target) == "socket:";
            return (Directory.GetDirectories("/proc/self/task").Count(IsOurs), Directory.GetFileSystemEntries("/proc/self/fd").Count(IsSocket));
        }

        private static bool IsOurs(string task)
        {
            try
            {
                return File.ReadAllText($"{task}/comm").StartsWith("lanewire", StringComparison.Ordinal);
            }
            catch (IOException)
            {
                // The thread ended after it was listed.
                return false;
            }
        }

        [DllImport("libc.so.6")]
        private static extern IntPtr readlink(string path, byte[] target, IntPtr size);

#if NET
        private static void TheAssemblyUsesNoReflectionAndNoCallback()
        {
            var assembly = typeof(Library).Assembly;
            using var file = new System.Reflection.PortableExecutable.PEReader(File.OpenRead(assembly.Location));
            var metadata = System.Reflection.Metadata.PEReaderExtensions.GetMetadataReader(file);
            var used = metadata.TypeReferences.Select(metadata.GetTypeReference)
                .Select(type => $"{metadata.GetString(type.Namespace)}.{metadata.GetString(type.Name)}").ToArray();
            var banned = used.Where(name => !name.EndsWith("Attribute")
                && (name.StartsWith("System.Reflection") || name.StartsWith("System.Linq.Expressions") || name == "System.Activator"));
            Assert(used.Contains("System.Runtime.InteropServices.SafeHandle"));
            Equal("", string.Join(", ", banned));
            var imports = typeof(Interop.Native).GetMethods(System.Reflection.BindingFlags.Static | System.Reflection.BindingFlags.NonPublic);
            var parameters = imports.SelectMany(import => import.GetParameters()).Select(parameter => parameter.ParameterType).ToArray();
            Assert(parameters.Length > 0 && !parameters.Any(type => type.IsFunctionPointer || type.IsSubclassOf(typeof(Delegate))));
        }
#endif
    }
}
