// Loads the native library, and turns its results into exceptions.

#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>A refused call or a failed request. The message names the cause.</summary>
    public class LanewireException : Exception
    {
        internal LanewireException(ErrorCode code, string message) : base(message) => Code = code;

        /// <summary>The cause, for code to act on.</summary>
        public ErrorCode Code { get; }
    }

    /// <summary>A client could not join.</summary>
    public sealed class ConnectException : LanewireException
    {
        internal ConnectException(Disconnect reason) : base(ErrorCode.Disconnected, $"could not connect: {reason}") => Reason = reason;

        /// <summary>Why not.</summary>
        public Disconnect Reason { get; }
    }

    /// <summary>The native library as a whole.</summary>
    public static unsafe class Library
    {
        private static readonly List<WeakReference<NativeObject>> Endpoints = new List<WeakReference<NativeObject>>();
        private static bool loaded;
        private static int epoch;

        /// <summary>The native library's version, such as "0.1.0".</summary>
        public static string Version
        {
            get
            {
                Load();
                return Utf8.Read(Native.lw_version());
            }
        }

        /// <summary>How many times everything has been destroyed.</summary>
        internal static int Epoch => Volatile.Read(ref epoch);

        /// <summary>Held while copying from an object that no <see cref="NativeObject"/> owns, so that it is not destroyed meanwhile.</summary>
        internal static object Gate { get; } = new object();

        /// <summary>Destroys every object in the process, which leaves no thread or socket. The library can be used again.</summary>
        public static void DestroyAll()
        {
            if (loaded)
            {
                WeakReference<NativeObject>[] known;
                lock (Endpoints)
                {
                    known = Endpoints.ToArray();
                    Endpoints.Clear();
                }
                // Disposing waits for a thread that is copying from the library's memory, and ends waiting requests.
                foreach (var reference in known)
                {
                    if (reference.TryGetTarget(out var endpoint))
                    {
                        endpoint.Dispose();
                    }
                }
                lock (Gate)
                {
                    Interlocked.Increment(ref epoch);
                    Check(Native.lw_destroy_all());
                }
            }
        }

        internal static void Track(NativeObject endpoint)
        {
            lock (Endpoints)
            {
                if (Endpoints.Count == Endpoints.Capacity)
                {
                    Endpoints.RemoveAll(reference => !reference.TryGetTarget(out _));
                }
                Endpoints.Add(new WeakReference<NativeObject>(endpoint));
            }
        }

        internal static void Load()
        {
            if (!loaded)
            {
                Require(Native.LW_ABI_VERSION);
                loaded = true;
            }
        }

        internal static void Require(uint abi)
        {
            try
            {
                Check(Native.lw_check_abi(abi));
            }
            catch (Exception cause) when (cause is DllNotFoundException || cause is BadImageFormatException || cause is EntryPointNotFoundException)
            {
                var (file, system) = RuntimeInformation.IsOSPlatform(OSPlatform.Windows) ? ("lanewire_c.dll", "win")
                    : RuntimeInformation.IsOSPlatform(OSPlatform.OSX) ? ("liblanewire_c.dylib", "osx")
                    : ("liblanewire_c.so", "linux");
                var platform = $"{system}-{RuntimeInformation.ProcessArchitecture.ToString().ToLowerInvariant()}";
                throw new DllNotFoundException(
                    $"Lanewire's native library {file} for {platform} is missing or unusable. Use a package that has "
                    + $"runtimes/{platform}/native, or put the file beside the program.", cause);
            }
        }

        internal static void Check(int result)
        {
            if (result != Native.LW_OK)
            {
                throw new LanewireException((ErrorCode)result, Utf8.Read(Native.lw_last_error()));
            }
        }
    }
}
