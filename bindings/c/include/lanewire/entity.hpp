// Views of entities. `lanewire gen` reserves the names of these classes' members.

#ifndef LANEWIRE_ENTITY_HPP
#define LANEWIRE_ENTITY_HPP

#include "endpoint.hpp"

namespace lanewire {

namespace detail {

template <class Collection> struct Items {
    using Key = uint32_t;
    using Element = typename Collection::value_type;
};
template <class K, class T> struct Items<std::map<K, T>> {
    using Key = K;
    using Element = T;
};
template <class Collection> using Key = typename Items<Collection>::Key;
template <class Collection> using Element = typename Items<Collection>::Element;

}  // namespace detail

/// One entity at one endpoint. It is two numbers: copy and keep it freely. Once either is gone, its calls throw.
class Entity {
public:
    Entity(const Endpoint &endpoint, EntityId entity)
        : lanewire_at(endpoint.handle()), lanewire_id(detail::raw(entity)) {}

    EntityId id() const { return EntityId{lanewire_id}; }
    operator EntityId() const { return id(); }
    lw_entity_info describe() const {
        return detail::described<lw_entity_info>(lw_entity_describe, lanewire_at, lanewire_id);
    }
    PeerId owner() const { return PeerId{describe().owner}; }
    PeerId authority() const { return PeerId{describe().authority}; }
    /// For clients.
    bool has_authority() const { return detail::output<bool>(lw_client_has_authority, lanewire_at, lanewire_id); }

    template <class T> T get(Field<T> field) const { return lanewire_read(&field.number, 1).template read<T>(); }
    template <class T> void set(Field<T> field, const detail::Exactly<T> &value) const {
        lanewire_write(&field.number, 1, Nodes(value));
    }

    template <class T> size_t item_count(Field<T> field) const {
        return detail::output<size_t>(lw_item_count, lanewire_at, lanewire_id, field.number);
    }
    template <class T> std::optional<detail::Element<T>> get_item(Field<T> field, const detail::Key<T> &key) const {
        const lw_value *values;
        size_t count;
        check(lw_read_item(lanewire_at, lanewire_id, field.number, Nodes(key).data(), &values, &count));
        if (count == 0) return std::nullopt;
        return std::optional<detail::Element<T>>(std::in_place, Reader(values, count).read<detail::Element<T>>());
    }
    /// This and the next two are for servers.
    template <class T> void set_item(Field<T> field, const detail::Key<T> &key, const detail::Element<T> &value) const {
        Nodes place(key), nodes(value);
        check(lw_server_set_item(lanewire_at, lanewire_id, field.number, place.data(), nodes.data(), nodes.size()));
    }
    template <class T> void push_item(Field<T> field, const detail::Element<T> &value) const {
        Nodes nodes(value);
        check(lw_server_set_item(lanewire_at, lanewire_id, field.number, nullptr, nodes.data(), nodes.size()));
    }
    template <class T> void remove_item(Field<T> field, const detail::Key<T> &key) const {
        check(lw_server_remove_item(lanewire_at, lanewire_id, field.number, Nodes(key).data()));
    }

protected:
    Reader lanewire_read(const lw_field *fields, size_t field_count) const {
        const lw_value *values;
        size_t count;
        check(lw_read(lanewire_at, lanewire_id, fields, field_count, &values, &count));
        return {values, count};
    }
    void lanewire_write(const lw_field *fields, size_t field_count, const Nodes &nodes) const {
        check(lw_write(lanewire_at, lanewire_id, fields, field_count, nodes.data(), nodes.size()));
    }

private:
    lw_endpoint lanewire_at;
    lw_entity lanewire_id;
};

/// The base of a generated class `Self`. `State` is the struct of all its fields.
template <class Self, class State, lw_item Type> class TypedEntity : public Entity {
public:
    using Entity::Entity;
    static constexpr lw_item type = Type;

    static Self spawn(Server &server, const State &state = {}, PeerId for_peer = {}) {
        Nodes nodes;
        detail::write_members(nodes, state);
        return Self(server, server.spawn_nodes(Type, for_peer, nodes));
    }
    /// Those of this type that are here, or only one peer's.
    static std::vector<Self> all(const Endpoint &endpoint, PeerId of_peer = {}) {
        std::vector<Self> found;
        for (EntityId entity : endpoint.entities(Type, of_peer)) found.emplace_back(endpoint, entity);
        return found;
    }
    State get_state() const {
        lanewire_check_type();
        Reader reader = lanewire_read(nullptr, 0);
        return detail::read_members<State>(reader);
    }
    /// Every field as it is in one of this endpoint's scenes.
    State get_state(const Scene &scene) const {
        lanewire_check_type();
        const lw_value *values;
        size_t count;
        check(lw_scene_read(&scene.raw(), detail::raw(id()), nullptr, 0, &values, &count));
        Reader reader(values, count);
        return detail::read_members<State>(reader);
    }
    /// Writes every field, or none if one is refused.
    void set_state(const State &state) const {
        lanewire_check_type();
        Nodes nodes;
        detail::write_members(nodes, state);
        lanewire_write(nullptr, 0, nodes);
    }

private:
    void lanewire_check_type() const {
        if (describe().entity_type != Type) fail(LW_ERROR_WRONG_TYPE, "the entity is of another type");
    }
};

}  // namespace lanewire

#endif
