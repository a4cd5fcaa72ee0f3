// Holds values as the C API's flat nodes, in buffers that are used again.

#nullable enable

using System;
using System.Text;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>Values end to end, such as the arguments of a call. Clear and reuse it to make no garbage.</summary>
    public sealed unsafe class Values
    {
        // A string's node holds an offset into `bytes`, so nothing here points at memory that could move or be freed.
        private lw_value[] nodes = new lw_value[8];
        private lw_value[] resolved = Array.Empty<lw_value>();
        private byte[] bytes = new byte[64];
        private int byteCount;

        internal int Count { get; private set; }

        internal byte[] Storage => bytes;

        internal ref lw_value this[int index] => ref nodes[index];

        /// <summary>Removes everything.</summary>
        public Values Clear()
        {
            Count = byteCount = 0;
            return this;
        }

        /// <summary>Adds a value.</summary>
        public Values Add<T>(Codec<T> codec, T value)
        {
            codec.Write(this, value);
            return this;
        }

        /// <summary>Starts a struct. Add all of its fields next, in the schema's order.</summary>
        public Values Struct(int fields) => Node(Kind.Struct, fields, 0);

        /// <summary>Adds a variant that carries nothing, by its place in the schema.</summary>
        public Values Variant(int index) => Node(Kind.Enum, 0, (ulong)index);

        /// <summary>Starts a variant that carries a value. Add that next.</summary>
        public Values VariantWithValue(int index) => Node(Kind.Enum, 1, (ulong)index);

        internal Values Node(Kind kind, int count, ulong word)
        {
            Buffers.Reserve(ref nodes, Count + 1);
            nodes[Count++] = new lw_value { kind = (uint)kind, count = (uint)count, data = new lw_data { u64 = word } };
            return this;
        }

        internal void Floats(Kind kind, float x, float y = 0, float z = 0, float w = 0)
        {
            ref var data = ref Node(kind, 0, 0)[Count - 1].data;
            (data.f32[0], data.f32[1], data.f32[2], data.f32[3]) = (x, y, z, w);
        }

        internal void Text(string text)
        {
            Buffers.Reserve(ref bytes, byteCount + Encoding.UTF8.GetByteCount(text));
            var length = Encoding.UTF8.GetBytes(text, 0, text.Length, bytes, byteCount);
            Node(Kind.String, length, (ulong)byteCount);
            byteCount += length;
        }

        /// <summary>Copies bytes in, and returns their offset.</summary>
        internal int Store(ReadOnlySpan<byte> data)
        {
            Buffers.Reserve(ref bytes, byteCount + data.Length);
            data.CopyTo(bytes.AsSpan(byteCount));
            byteCount += data.Length;
            return byteCount - data.Length;
        }

        internal void Append(lw_value node)
        {
            Buffers.Reserve(ref nodes, Count + 1);
            nodes[Count++] = node;
        }

        internal Values CopyFrom(lw_value* source, nuint count)
        {
            for (nuint index = 0; index < count; index++)
            {
                var node = source[index];
                if (HasBytes(node))
                {
                    node.data.u64 = (ulong)Store(new ReadOnlySpan<byte>(node.data.bytes, (int)node.count));
                }
                Append(node);
            }
            return this;
        }

        /// <summary>The nodes as the library takes them, while <see cref="Storage"/> is pinned at <paramref name="storage"/>.</summary>
        internal lw_value[] Resolve(byte* storage)
        {
            Buffers.Reserve(ref resolved, Count);
            for (var index = 0; index < Count; index++)
            {
                resolved[index] = nodes[index];
                if (HasBytes(nodes[index]))
                {
                    resolved[index].data.bytes = storage + nodes[index].data.u64;
                }
            }
            return resolved;
        }

        private static bool HasBytes(in lw_value node) => node.kind == Native.LW_KIND_STRING || node.kind == Native.LW_KIND_BYTES;
    }

    /// <summary>Takes values one after another.</summary>
    public sealed class ValueReader
    {
        private int position;
        private int end;

        internal ValueReader()
        {
        }

        internal Values Source { get; } = new Values();

        /// <summary>Whether every value has been taken.</summary>
        public bool IsEmpty => position == end;

        /// <summary>Takes a value.</summary>
        public T Read<T>(Codec<T> codec) => codec.Read(this);

        /// <summary>Enters a struct. Read all of its fields next.</summary>
        public ValueReader Struct()
        {
            Take(Kind.Struct);
            return this;
        }

        /// <summary>Takes a variant's place in the schema. If it carries a value, read that next.</summary>
        public int Variant() => (int)Take(Kind.Enum).data.u64;

        internal ValueReader Seek(int start, int count)
        {
            (position, end) = (start, start + count);
            return this;
        }

        internal lw_value Take() => IsEmpty ? throw new LanewireException(ErrorCode.Value, "there are no more values") : Source[position++];

        internal lw_value Take(Kind kind)
        {
            var node = Take();
            return node.kind == (uint)kind ? node : throw new LanewireException(ErrorCode.Value, $"the value is a {(Kind)node.kind}, and was read as a {kind}");
        }

        internal ReadOnlySpan<byte> BytesOf(lw_value node) => Source.Storage.AsSpan((int)node.data.u64, (int)node.count);
    }
}
