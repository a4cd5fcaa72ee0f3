// Converts text, times and buffers for the C API.

#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Lanewire.Interop
{
    internal static unsafe class Utf8
    {
        internal static string Read(byte* text) => Marshal.PtrToStringUTF8((IntPtr)text) ?? "";

        internal delegate int Listing(ulong handle, nuint index, byte** text);

        /// <summary>Reads from index 0 until there is no text.</summary>
        internal static List<string> List(Listing listing, ulong handle)
        {
            var texts = new List<string>();
            while (true)
            {
                byte* text;
                Library.Check(listing(handle, (nuint)texts.Count, &text));
                if (text == null)
                {
                    return texts;
                }
                texts.Add(Read(text));
            }
        }
    }

    internal static class Units
    {
        internal static ulong Microseconds(TimeSpan time) =>
            time.Ticks >= 0 ? (ulong)time.Ticks / 10 : throw new ArgumentOutOfRangeException(nameof(time), time, "a time cannot be negative");

        internal static uint? Milliseconds(TimeSpan? time) =>
            time is TimeSpan given ? (uint)Math.Min((Microseconds(given) + 999) / 1000, uint.MaxValue) : (uint?)null;

        internal static TimeSpan FromMicroseconds(ulong count) => TimeSpan.FromTicks((long)count * 10);

        internal static uint? Group(ulong number) => number == Native.LW_NO_GROUP ? null : (uint)number;
    }

    internal static class Buffers
    {
        internal static unsafe ReadOnlyMemory<byte> Copy(byte* data, nuint size) => new ReadOnlySpan<byte>(data, checked((int)size)).ToArray();

        internal static void Reserve<T>(ref T[] array, int length)
        {
            if (array.Length < length)
            {
                Array.Resize(ref array, Math.Max(length, array.Length * 2));
            }
        }
    }

    /// <summary>What the arguments of one native call point to. It is for calls that a steady frame does not make.</summary>
    internal sealed unsafe class CallMemory : IDisposable
    {
        private readonly List<IntPtr> blocks = new List<IntPtr>();
        private readonly List<NativeObject?> held = new List<NativeObject?>();

        internal CallMemory() => Library.Load();

        public void Dispose() => blocks.ForEach(Marshal.FreeHGlobal);

        internal ulong Hold(NativeObject? used)
        {
            held.Add(used);
            return used?.Id ?? 0;
        }

        /// <summary>A copy, with a zero after it.</summary>
        internal byte* Bytes(ReadOnlySpan<byte> bytes)
        {
            var copy = Allocate(bytes.Length + 1);
            bytes.CopyTo(new Span<byte>(copy, bytes.Length));
            copy[bytes.Length] = 0;
            return copy;
        }

        internal byte* Text(string? text) =>
            text == null ? null
            : text.Contains('\0') ? throw new ArgumentException("this text cannot hold the character U+0000")
            : Bytes(Encoding.UTF8.GetBytes(text));

        internal byte** Texts(string[] texts)
        {
            var pointers = (byte**)Array<IntPtr>(texts.Length);
            for (var index = 0; index < texts.Length; index++)
            {
                pointers[index] = Text(texts[index]);
            }
            return pointers;
        }

        /// <summary>Room for this many, which is never null.</summary>
        internal T* Array<T>(int count) where T : unmanaged => (T*)Allocate((count + 1) * sizeof(T));

        private byte* Allocate(int size)
        {
            var block = Marshal.AllocHGlobal(size);
            blocks.Add(block);
            return (byte*)block;
        }
    }
}
