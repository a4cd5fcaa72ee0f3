// Lists, reads and writes entities, one at a time and by column.

#nullable enable

using System;
using Lanewire.Interop;

namespace Lanewire
{
    public abstract unsafe partial class Endpoint
    {
        internal EntityId[] ListedInScene = Array.Empty<EntityId>();
        private protected readonly Values written = new Values();
        private readonly ValueReader read = new ValueReader();
        private EntityId[] listed = new EntityId[64];

        /// <summary>Whether an entity is here. This is how a reference to an entity is resolved.</summary>
        public bool Contains(EntityId entity)
        {
            bool here;
            Check(Native.lw_contains(Id, entity.Number, &here));
            return here;
        }

        /// <summary>The entities here, perhaps only of one type or one owner. The next call overwrites the span.</summary>
        public ReadOnlySpan<EntityId> Entities(EntityTypeId? type = null, PeerId owner = default)
        {
            nuint count = 0;
            do
            {
                Buffers.Reserve(ref listed, (int)count);
                fixed (EntityId* ids = listed)
                {
                    Check(Native.lw_entities(Id, type?.Number ?? Native.LW_NO_ITEM, owner.Number, (ulong*)ids, (nuint)listed.Length, &count));
                }
            }
            while ((int)count > listed.Length);
            return listed.AsSpan(0, (int)count);
        }

        /// <summary>An entity's type.</summary>
        public EntityTypeId TypeOf(EntityId entity) => new EntityTypeId(Describe(entity).entity_type);

        /// <summary>The server's tick at which an entity was exactly as it is here.</summary>
        public ulong TickOf(EntityId entity) => Describe(entity).tick;

        /// <summary>Reads a field. A writer reads back exactly what it wrote; others read it quantized.</summary>
        public T Get<T>(EntityId entity, Field<T> field)
        {
            var id = field.Id;
            return Read(entity, &id, 1).Read(field.Codec);
        }

        /// <summary>Reads several fields in one call, or with none all of them. The next read reuses the reader.</summary>
        public ValueReader Read(EntityId entity, ReadOnlySpan<FieldId> fields = default)
        {
            fixed (FieldId* ids = fields)
            {
                return Read(entity, ids, fields.Length);
            }
        }

        /// <summary>Writes a field. A client may write only the client-written fields of an entity whose authority it has.</summary>
        public void Set<T>(EntityId entity, Field<T> field, T value)
        {
            var id = field.Id.Number;
            Write(entity, &id, 1, written.Clear().Add(field.Codec, value));
        }

        /// <summary>Writes several fields: all of them, or none if one is refused.</summary>
        public void Write(EntityId entity, FieldValues values)
        {
            fixed (uint* fields = values.Fields)
            {
                Write(entity, fields, values.Count, values.Values);
            }
        }

        /// <summary>Reads one number, vector, rotation or id of many entities in one call.</summary>
        public void ReadColumn<T>(Field<T> field, ReadOnlySpan<EntityId> entities, Span<T> values) where T : unmanaged
        {
            fixed (EntityId* ids = entities)
            fixed (T* data = values)
            {
                var count = ColumnLength(entities.Length, values.Length);
                Check(Native.lw_read_column(Id, field.Id.Number, (uint)field.Codec.Kind, (ulong*)ids, count, data, (nuint)sizeof(T)));
            }
        }

        /// <summary>Writes one field of many entities in one call. On a failure, those before the one at fault are written.</summary>
        public void WriteColumn<T>(Field<T> field, ReadOnlySpan<EntityId> entities, ReadOnlySpan<T> values) where T : unmanaged
        {
            fixed (EntityId* ids = entities)
            fixed (T* data = values)
            {
                var count = ColumnLength(entities.Length, values.Length);
                Check(Native.lw_write_column(Id, field.Id.Number, (uint)field.Codec.Kind, (ulong*)ids, count, data, (nuint)sizeof(T)));
            }
        }

        /// <summary>The number of elements in a list or a map.</summary>
        public int ItemCount(EntityId entity, FieldId field)
        {
            nuint count;
            Check(Native.lw_item_count(Id, entity.Number, field.Number, &count));
            return (int)count;
        }

        /// <summary>Reads one element of a list, by its index, or of a map, if it is there.</summary>
        public bool TryGetItem<TKey, T>(EntityId entity, FieldId field, Codec<TKey> keyCodec, TKey key, Codec<T> codec, out T item)
        {
            lock (Gate)
            {
                lw_value* values;
                nuint count;
                fixed (byte* storage = written.Clear().Add(keyCodec, key).Storage)
                fixed (lw_value* node = written.Resolve(storage))
                {
                    Check(Native.lw_read_item(Id, entity.Number, field.Number, node, &values, &count));
                }
                item = count == 0 ? default! : Copy(values, count).Read(codec);
                return count > 0;
            }
        }

        internal static nuint ColumnLength(int entities, int values) =>
            values >= entities ? (nuint)entities : throw new ArgumentException($"there are {entities} entities and only {values} values");

        private lw_entity_info Describe(EntityId entity)
        {
            var info = new lw_entity_info { size = (nuint)sizeof(lw_entity_info) };
            Check(Native.lw_entity_describe(Id, entity.Number, &info));
            return info;
        }

        private ValueReader Read(EntityId entity, FieldId* fields, int fieldCount)
        {
            lock (Gate)
            {
                lw_value* values;
                nuint count;
                Check(Native.lw_read(Id, entity.Number, (uint*)fields, (nuint)fieldCount, &values, &count));
                return Copy(values, count);
            }
        }

        internal ValueReader Copy(lw_value* values, nuint count)
        {
            read.Source.Clear().CopyFrom(values, count);
            return read.Seek(0, (int)count);
        }

        private void Write(EntityId entity, uint* fields, int fieldCount, Values values)
        {
            fixed (byte* storage = values.Storage)
            fixed (lw_value* nodes = values.Resolve(storage))
            {
                Check(Native.lw_write(Id, entity.Number, fields, (nuint)fieldCount, nodes, (nuint)values.Count));
            }
        }
    }
}
