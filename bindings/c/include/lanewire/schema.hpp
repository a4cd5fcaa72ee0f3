// Reading, building and looking into schemas.

#ifndef LANEWIRE_SCHEMA_HPP
#define LANEWIRE_SCHEMA_HPP

#include "value.hpp"

namespace lanewire {

/// A checked description of a game. The pointers in what it describes are good while it lives.
struct Schema : Handle {
    using Handle::Handle;
    static Schema from_toml(Text toml) { return Schema(detail::create(lw_schema_from_toml, toml.c_str)); }
    static Schema load(Text path) { return Schema(detail::create(lw_schema_load, path.c_str)); }

    lw_item entity_type(Text name) const { return detail::output<lw_item>(lw_find_entity_type, handle(), name.c_str); }
    lw_item rpc(Text name) const { return detail::output<lw_item>(lw_find_rpc, handle(), name.c_str); }
    lw_item lane(Text name) const { return detail::output<lw_item>(lw_find_lane, handle(), name.c_str); }
    template <class T> Field<T> field(Text type, Text name) const {
        return {detail::output<lw_field>(lw_find_field, handle(), type.c_str, name.c_str)};
    }

    lw_schema_info describe() const { return detail::described<lw_schema_info>(lw_schema_describe, handle()); }
    lw_entity_def describe_entity_type(lw_item type) const {
        return detail::described<lw_entity_def>(lw_schema_entity_type, handle(), type);
    }
    lw_rpc_def describe_rpc(lw_item item) const { return detail::described<lw_rpc_def>(lw_schema_rpc, handle(), item); }
    lw_lane_def describe_lane(lw_item item) const {
        return detail::described<lw_lane_def>(lw_schema_lane, handle(), item);
    }
    lw_type_info describe_type(lw_type type) const {
        return detail::described<lw_type_info>(lw_schema_type, handle(), type);
    }
    lw_member_def describe_member(lw_type type, uint32_t index) const {
        return detail::described<lw_member_def>(lw_schema_member, handle(), type, index);
    }
    lw_member_def describe_input() const { return detail::described<lw_member_def>(lw_schema_input, handle()); }
};

/// Collects members, and then the type, entity type or RPC that has them. Each call takes the options as the
/// struct of lanewire.h, and fills in its size and the parts that are parameters.
struct SchemaBuilder : Handle {
    explicit SchemaBuilder(Text name) : Handle(detail::create(lw_builder_create, name.c_str)) {}

    SchemaBuilder &member(Text name, lw_type type = LW_KIND_NONE, lw_member_def options = {}) {
        options.value_type = type;
        return add(lw_builder_member, name, options);
    }
    template <class T>
    SchemaBuilder &member_with_default(Text name, lw_type type, const T &value, lw_member_def options = {}) {
        Nodes nodes(value);
        options.default_value = nodes.data();
        options.default_count = nodes.size();
        return member(name, type, options);
    }
    SchemaBuilder &returns(lw_type type, lw_member_def options = {}) {
        options.flags |= LW_FIELD_RESULT;
        return member({}, type, options);
    }

    lw_type optional(lw_type content) { return container(LW_KIND_OPTIONAL, LW_KIND_NONE, content); }
    lw_type list(lw_type element) { return container(LW_KIND_LIST, LW_KIND_NONE, element); }
    lw_type map(lw_type key, lw_type value) { return container(LW_KIND_MAP, key, value); }
    lw_type structure(Text name) { return named(LW_KIND_STRUCT, name); }
    lw_type enumeration(Text name) { return named(LW_KIND_ENUM, name); }

    SchemaBuilder &entity_type(Text name, lw_entity_def options = {}) {
        return add(lw_builder_entity_type, name, options);
    }
    SchemaBuilder &rpc(Text name, lw_rpc_def options = {}) { return add(lw_builder_rpc, name, options); }
    SchemaBuilder &lane(Text name, lw_lane_def options = {}) { return add(lw_builder_lane, name, options); }
    /// No other member may be waiting.
    SchemaBuilder &input(lw_type type, lw_member_def options = {}) {
        check(lw_builder_input(member("input", type, options).handle()));
        return *this;
    }
    SchemaBuilder &bridge() {
        check(lw_builder_bridge(handle()));
        return *this;
    }
    Schema build() const { return Schema(detail::output<lw_schema>(lw_builder_build, handle())); }

private:
    template <class Function, class Def> SchemaBuilder &add(Function function, Text name, Def def) {
        def.size = sizeof def;
        def.name = name.c_str;
        check(function(handle(), &def));
        return *this;
    }
    lw_type container(lw_kind kind, lw_type key, lw_type element) {
        return detail::output<lw_type>(lw_builder_container, handle(), kind, key, element);
    }
    lw_type named(lw_kind kind, Text name) {
        return detail::output<lw_type>(lw_builder_named_type, handle(), kind, name.c_str);
    }
};

}  // namespace lanewire

#endif
