// Servers and clients. Each method is the call of lanewire.h with the like name.

#ifndef LANEWIRE_ENDPOINT_HPP
#define LANEWIRE_ENDPOINT_HPP

#include "bridge.hpp"
#include "event.hpp"
#include "scene.hpp"
#include "schema.hpp"

namespace lanewire {

/// One peer's input for one tick, as in `lw_input`.
template <class T> struct Input {
    T value;
    uint64_t number;
    bool missed;
};

struct ServerOptions : lw_server_options {
    ServerOptions() { check(lw_server_options_init(this, sizeof(lw_server_options))); }
};

struct ClientOptions : lw_client_options {
    ClientOptions() { check(lw_client_options_init(this, sizeof(lw_client_options))); }
};

struct ListenerOptions : lw_listener_options {
    ListenerOptions() { check(lw_listener_options_init(this, sizeof(lw_listener_options))); }
};

/// For a server's options. What it points to must last until the server has been made.
struct Tickets : lw_tickets {
    explicit Tickets(const char *for_audience) {
        check(lw_tickets_init(this, sizeof(lw_tickets)));
        audience = for_audience;
    }
};

/// Ports that many matches share. Its matches keep it running.
struct Listener : Handle {
    explicit Listener(Text url, const lw_listener_options &options = ListenerOptions())
        : Handle(detail::create(lw_listener_listen, url.c_str, &options)) {}
    /// Empty past the last.
    std::string address(size_t index = 0) const { return detail::text_or_empty(lw_listener_address, handle(), index); }
};

/// A place that a peer sees from.
class Viewpoint {
public:
    static Viewpoint at(Vec3 place, float radius) { return Viewpoint({0, place.x, place.y, place.z, radius}); }
    static Viewpoint following(EntityId entity, float radius) {
        if (entity == EntityId{}) fail(LW_ERROR_STALE_ENTITY, "a viewpoint cannot follow no entity");
        return Viewpoint({detail::raw(entity), 0, 0, 0, radius});
    }
    const lw_viewpoint &raw() const { return raw_; }

private:
    explicit Viewpoint(const lw_viewpoint &raw) : raw_(raw) {}
    lw_viewpoint raw_;
};
static_assert(sizeof(Viewpoint) == sizeof(lw_viewpoint), "an array of one is passed as an array of the other");

/// What servers and clients share. Let one thread at a time use each.
class Endpoint : public Handle {
public:
    /// The next event, or null when there are no more for now: `while (const Event *event = endpoint.poll())`.
    /// They are fetched in batches, so the world may be ahead of the event in hand.
    const Event *poll() {
        if (next_ == count_ || batch_.empty()) {
            bool drained = count_ > 0 && count_ < batch_.size();
            next_ = count_ = 0;
            batch_.resize(256);
            if (!drained) check(lw_poll(handle(), batch_.data(), sizeof(lw_event), batch_.size(), &count_));
        }
        return next_ < count_ ? &batch_[next_++] : nullptr;
    }
    bool wait(std::chrono::microseconds timeout) {
        return next_ < count_ || detail::output<bool>(lw_wait, handle(), detail::micros(timeout));
    }
    void flush() { check(lw_flush(handle())); }
    void close(uint32_t code = LW_CLOSE_CLOSED, Text text = {}) { check(lw_close(handle(), code, text.c_str)); }
    Schema schema() const { return Schema(detail::output<lw_schema>(lw_get_schema, handle())); }
    uint64_t current_tick() const { return detail::output<uint64_t>(lw_get_tick, handle()); }
    /// A client leaves out `peer`.
    lw_stats stats(PeerId peer = {}) const {
        return detail::described<lw_stats>(lw_get_stats, handle(), detail::raw(peer));
    }
    lw_traffic traffic(lw_item lane, PeerId peer = {}) const {
        return detail::described<lw_traffic>(lw_get_traffic, handle(), detail::raw(peer), lane);
    }
    lw_usage type_usage(lw_item type) const { return detail::described<lw_usage>(lw_get_type_usage, handle(), type); }
    template <class T> lw_usage field_usage(Field<T> field) const {
        return detail::described<lw_usage>(lw_get_field_usage, handle(), field.number);
    }
    lw_usage rpc_usage(lw_item rpc) const { return detail::described<lw_usage>(lw_get_rpc_usage, handle(), rpc); }

    /// A client leaves out `peer`.
    lw_bridge_stats bridge_stats(PeerId peer = {}) const {
        return detail::described<lw_bridge_stats>(lw_get_bridge_stats, handle(), detail::raw(peer));
    }
    /// From 16 to 128, or `LW_WINDOW_AUTOMATIC`. A client leaves out `peer`.
    void set_bridge_window(uint32_t window, PeerId peer = {}) {
        check(lw_set_bridge_window(handle(), detail::raw(peer), window));
    }

    bool contains(EntityId entity) const { return detail::output<bool>(lw_contains, handle(), detail::raw(entity)); }
    std::vector<EntityId> entities(lw_item type = LW_NO_ITEM, PeerId owner = {}) const {
        return detail::listed<EntityId>(lw_entities, handle(), type, detail::raw(owner));
    }
    /// The peer that may write the entity's client-written fields, or none.
    PeerId authority(EntityId entity) const { return PeerId{relations(entity).authority}; }
    EntityId parent(EntityId entity) const { return EntityId{relations(entity).parent}; }
    std::vector<EntityId> children(EntityId entity) const {
        return detail::listed<EntityId>(lw_children, handle(), detail::raw(entity));
    }
    std::optional<uint32_t> group(EntityId entity) const { return detail::group(relations(entity).group); }
    std::vector<EntityId> group_members(uint32_t number) const {
        return detail::listed<EntityId>(lw_group_members, handle(), number);
    }
    /// `data` has an element for each entity, every `stride` bytes.
    template <class T>
    void read_column(Field<T> field, const EntityId *ids, size_t count, T *data, size_t stride = sizeof(T)) const {
        const auto *numbers = reinterpret_cast<const lw_entity *>(ids);
        check(lw_read_column(handle(), field.number, Codec<T>::kind, numbers, count, data, stride));
    }
    template <class T>
    void write_column(Field<T> field, const EntityId *ids, size_t count, const T *data, size_t stride = sizeof(T)) {
        const auto *numbers = reinterpret_cast<const lw_entity *>(ids);
        check(lw_write_column(handle(), field.number, Codec<T>::kind, numbers, count, data, stride));
    }

    /// Returns the number of the request, if the RPC has a result.
    template <class... Args> uint64_t call(lw_item rpc, EntityId entity, PeerId peer, const Args &...args) {
        Nodes nodes(args...);
        return detail::output<uint64_t>(lw_call, handle(), rpc, detail::raw(entity), detail::raw(peer), nodes.data(),
                                        nodes.size());
    }
    template <class Args> void reply(const Call<Args> &request, const typename Args::lanewire_result &result) {
        reply_untyped(request, result);
    }
    template <class Result> void reply_untyped(const Asker &request, const Result &result) {
        Nodes nodes(result);
        check(lw_reply(handle(), request.rpc, detail::raw(request.peer), request.call, nodes.data(), nodes.size()));
    }
    void reply_error(const Asker &request, Text error) {
        check(lw_reply_error(handle(), request.rpc, detail::raw(request.peer), request.call, error.c_str));
    }

protected:
    using Handle::Handle;

    bool send_to(PeerId peer, lw_item lane, std::string_view data) {
        return queued(lw_send(handle(), detail::raw(peer), lane, detail::raw(data), data.size()));
    }
    static bool queued(lw_result result) {
        if (result != LW_ERROR_WOULD_BLOCK) check(result);
        return result == LW_OK;
    }

private:
    lw_entity_info relations(EntityId entity) const {
        return detail::described<lw_entity_info>(lw_entity_describe, handle(), detail::raw(entity));
    }

    std::vector<Event> batch_;
    size_t next_ = 0, count_ = 0;
};

class Server : public Endpoint {
public:
    /// With a null `url` it has only local clients.
    Server(Text url, const Schema &schema, const lw_server_options &options = ServerOptions())
        : Endpoint(detail::create(lw_server_listen, url.c_str, schema.handle(), &options)) {}
    /// The match at `path` on a listener.
    Server(const Listener &listener, Text path, const Schema &schema, const lw_server_options &options = ServerOptions())
        : Endpoint(detail::create(lw_server_listen_on, listener.handle(), path.c_str, schema.handle(), &options)) {}

    /// Empty past the last.
    std::string join_url(size_t index = 0) const { return detail::text_or_empty(lw_server_join_url, handle(), index); }
    std::string address(size_t index = 0) const { return detail::text_or_empty(lw_server_address, handle(), index); }
    void tick() { check(lw_server_tick(handle())); }
    void idle() { check(lw_server_idle(handle())); }

    /// False if the client has given up since it asked.
    bool accept(PeerId peer) {
        lw_result result = lw_server_accept(handle(), detail::raw(peer));
        if (result != LW_ERROR_UNKNOWN_PEER) check(result);
        return result == LW_OK;
    }
    void refuse(PeerId peer, Text text = {}) { check(lw_server_refuse(handle(), detail::raw(peer), text.c_str)); }
    void kick(PeerId peer, uint32_t code = LW_CLOSE_KICKED, Text text = {}) {
        check(lw_server_kick(handle(), detail::raw(peer), code, text.c_str));
    }
    std::vector<PeerId> peers() const { return detail::listed<PeerId>(lw_server_peers, handle()); }
    bool is_away(PeerId peer) const { return detail::output<bool>(lw_server_is_away, handle(), detail::raw(peer)); }
    std::chrono::microseconds empty_for() const {
        return std::chrono::microseconds(detail::output<uint64_t>(lw_server_empty_for, handle()));
    }
    /// Its pointers last as `lw_server_peer` says.
    lw_peer_info peer(PeerId id) const {
        return detail::described<lw_peer_info>(lw_server_peer, handle(), detail::raw(id));
    }

    /// False if the lane's reliable queue is full. `LW_EVENT_WRITABLE` follows when there is room.
    [[nodiscard]] bool send(PeerId peer, lw_item lane, std::string_view data) { return send_to(peer, lane, data); }
    void send_to_many(const std::vector<PeerId> &to, lw_item lane, std::string_view data) {
        const auto *numbers = reinterpret_cast<const lw_peer *>(to.data());
        check(lw_server_send_to_many(handle(), numbers, to.size(), lane, detail::raw(data), data.size()));
    }
    void broadcast(lw_item lane, std::string_view data) {
        check(lw_server_broadcast(handle(), lane, detail::raw(data), data.size()));
    }
    /// False if the reliable queue is full, as for `send`.
    [[nodiscard]] bool bridge_send(PeerId peer, const BridgeMessage &message) {
        return queued(lw_bridge_send(handle(), detail::raw(peer), &message.raw()));
    }
    void bridge_broadcast(const BridgeMessage &message) { check(lw_server_bridge_broadcast(handle(), &message.raw())); }

    /// `values` are for the type's first fields.
    template <class... Values> EntityId spawn(lw_item type, PeerId owner = {}, const Values &...values) {
        return spawn_nodes(type, owner, Nodes(values...));
    }
    EntityId spawn_nodes(lw_item type, PeerId owner, const Nodes &nodes) {
        return EntityId{detail::output<lw_entity>(lw_server_spawn, handle(), type, detail::raw(owner), nullptr,
                                                  size_t{0}, nodes.data(), nodes.size())};
    }
    void despawn(EntityId entity) { check(lw_server_despawn(handle(), detail::raw(entity))); }
    void set_owner(EntityId entity, PeerId owner) {
        check(lw_server_set_owner(handle(), detail::raw(entity), detail::raw(owner)));
    }
    void set_authority(EntityId entity, PeerId peer) {
        check(lw_server_set_authority(handle(), detail::raw(entity), detail::raw(peer)));
    }
    /// A field as it was before any client wrote it in this tick.
    template <class T> T previous(EntityId entity, Field<T> field) const {
        const lw_value *values;
        size_t count;
        check(lw_server_read_previous(handle(), detail::raw(entity), &field.number, 1, &values, &count));
        return Reader(values, count).read<T>();
    }
    void reject_writes(EntityId entity) { check(lw_server_reject_writes(handle(), detail::raw(entity))); }
    void set_parent(EntityId entity, EntityId under) {
        check(lw_server_set_parent(handle(), detail::raw(entity), detail::raw(under)));
    }
    void set_group(EntityId entity, std::optional<uint32_t> number) {
        check(lw_server_set_group(handle(), detail::raw(entity), detail::raw(number)));
    }

    /// The peer's input for this tick, if it has one.
    template <class T> std::optional<Input<T>> input(PeerId peer) {
        auto found = detail::described<lw_input>(lw_server_input, handle(), detail::raw(peer));
        if (found.number == 0) return std::nullopt;
        return Input<T>{Reader(found.values, found.value_count).read<T>(), found.number, found.missed != 0};
    }
    lw_input_stats input_stats(PeerId peer) const {
        return detail::described<lw_input_stats>(lw_server_input_stats, handle(), detail::raw(peer));
    }
    Scene rewind(PeerId peer) const {
        return Scene(detail::output<lw_scene>(lw_server_rewind, handle(), detail::raw(peer)));
    }
    Scene rewind_to(PeerId peer, double to_tick) const {
        return Scene(detail::output<lw_scene>(lw_server_rewind_to, handle(), detail::raw(peer), to_tick));
    }
    void teleport(EntityId entity) { check(lw_server_teleport(handle(), detail::raw(entity))); }

    MapId change_map(Text name, const std::vector<EntityId> &keep = {}) {
        const auto *numbers = reinterpret_cast<const lw_entity *>(keep.data());
        return MapId{detail::output<lw_map>(lw_server_change_map, handle(), name.c_str, numbers, keep.size())};
    }
    MapId create_map(Text name) { return MapId{detail::output<lw_map>(lw_server_create_map, handle(), name.c_str)}; }
    void remove_map(MapId id) { check(lw_server_remove_map(handle(), detail::raw(id))); }
    MapId main_map() const { return MapId{detail::output<lw_map>(lw_server_main_map, handle())}; }
    std::string map_name(MapId id) const {
        return detail::output<const char *>(lw_server_map_name, handle(), detail::raw(id));
    }
    void set_map(EntityId entity, MapId to) { check(lw_server_set_map(handle(), detail::raw(entity), detail::raw(to))); }
    void move_peer(PeerId peer, MapId to) { check(lw_server_move_peer(handle(), detail::raw(peer), detail::raw(to))); }
    MapId map(EntityId entity) const {
        return MapId{detail::output<lw_map>(lw_server_map, handle(), detail::raw(entity))};
    }
    MapId map(PeerId peer) const {
        return MapId{detail::output<lw_map>(lw_server_peer_map, handle(), detail::raw(peer))};
    }
    bool is_loading(PeerId peer) const {
        return detail::output<bool>(lw_server_is_loading, handle(), detail::raw(peer));
    }

    void set_interest(EntityId entity, uint32_t interest) {
        check(lw_server_set_interest(handle(), detail::raw(entity), interest));
    }
    void set_visibility(EntityId entity, PeerId peer, uint32_t visibility) {
        check(lw_server_set_visibility(handle(), detail::raw(entity), detail::raw(peer), visibility));
    }
    bool is_visible(EntityId entity, PeerId peer) const {
        return detail::output<bool>(lw_server_is_visible, handle(), detail::raw(entity), detail::raw(peer));
    }

    void set_team(PeerId peer, std::optional<uint32_t> number) {
        check(lw_server_set_peer_team(handle(), detail::raw(peer), detail::raw(number)));
    }
    void set_team(EntityId entity, std::optional<uint32_t> number) {
        check(lw_server_set_team(handle(), detail::raw(entity), detail::raw(number)));
    }
    std::optional<uint32_t> team(PeerId peer) const {
        return detail::group(lw_server_peer_team, handle(), detail::raw(peer));
    }
    std::optional<uint32_t> team(EntityId entity) const {
        return detail::group(lw_server_team, handle(), detail::raw(entity));
    }
    void set_room(EntityId entity, std::optional<uint32_t> number) {
        check(lw_server_set_room(handle(), detail::raw(entity), detail::raw(number)));
    }
    std::optional<uint32_t> room(EntityId entity) const {
        return detail::group(lw_server_room, handle(), detail::raw(entity));
    }
    void join_room(PeerId peer, uint32_t number) { check(lw_server_join_room(handle(), detail::raw(peer), number)); }
    void leave_room(PeerId peer, uint32_t number) { check(lw_server_leave_room(handle(), detail::raw(peer), number)); }
    void set_viewpoints(PeerId peer, const std::vector<Viewpoint> &viewpoints) {
        const lw_viewpoint *first = viewpoints.empty() ? nullptr : &viewpoints.front().raw();
        check(lw_server_set_viewpoints(handle(), detail::raw(peer), first, viewpoints.size(), sizeof *first));
    }
    void set_priority(EntityId entity, float priority) {
        check(lw_server_set_priority(handle(), detail::raw(entity), priority));
    }
    void set_snapshot_bytes(PeerId peer, uint64_t bytes) {
        check(lw_server_set_snapshot_bytes(handle(), detail::raw(peer), bytes));
    }
};

class Client : public Endpoint {
public:
    Client(Text url, const Schema &schema, const lw_client_options &options = ClientOptions())
        : Endpoint(detail::create(lw_client_connect, url.c_str, schema.handle(), &options)) {}
    /// Takes the server's schema, which generated types must not be used with.
    explicit Client(Text url, const lw_client_options &options = ClientOptions()) : Client(url, Schema(0), options) {}
    /// Joins a server in this process.
    Client(Server &server, const Schema &schema, const lw_client_options &options = ClientOptions(),
           const lw_faults &faults = sized<lw_faults>(), uint64_t seed = 0)
        : Endpoint(detail::create(lw_client_connect_local, server.handle(), schema.handle(), &options, &faults,
                                  seed)) {}

    lw_client_info describe() const { return detail::described<lw_client_info>(lw_client_describe, handle()); }
    PeerId peer_id() const { return PeerId{describe().peer}; }
    uint32_t status() const { return describe().status; }
    bool is_synced() const { return describe().synced != 0; }
    void reconnect() { check(lw_client_reconnect(handle())); }
    /// Empty if it has none.
    std::string resume_token() const { return detail::text_or_empty(lw_client_resume_token, handle()); }
    bool has_authority(EntityId entity) const {
        return detail::output<bool>(lw_client_has_authority, handle(), detail::raw(entity));
    }
    MapId map() const { return MapId{describe().map}; }
    std::string map_name() const { return detail::output<const char *>(lw_client_map_name, handle()); }
    bool is_loading() const { return describe().loading != 0; }
    /// False if the session has ended since the map changed.
    bool loaded(MapId id) {
        lw_result result = lw_client_loaded(handle(), detail::raw(id));
        if (result != LW_ERROR_NOT_CONNECTED) check(result);
        return result == LW_OK;
    }
    /// False if the lane's reliable queue is full. `LW_EVENT_WRITABLE` follows when there is room.
    [[nodiscard]] bool send(lw_item lane, std::string_view data) { return send_to({}, lane, data); }
    [[nodiscard]] bool bridge_send(const BridgeMessage &message) {
        return queued(lw_bridge_send(handle(), 0, &message.raw()));
    }
    void set_faults(const lw_faults &to_server, const lw_faults &to_client) {
        check(lw_client_set_faults(handle(), &to_server, &to_client));
    }

    std::optional<lw_time> time() const {
        auto now = detail::described<lw_time>(lw_client_time, handle());
        if (now.known == 0) return std::nullopt;
        return now;
    }
    void set_interpolation(lw_interpolation interpolation) {
        check(lw_client_set_interpolation(handle(), interpolation));
    }
    Scene scene() const { return Scene(detail::output<lw_scene>(lw_client_scene, handle())); }
    uint32_t inputs_due() const { return detail::output<uint32_t>(lw_client_inputs_due, handle()); }
    float input_fraction() const { return detail::output<float>(lw_client_input_fraction, handle()); }
    /// Returns its number.
    template <class T> uint64_t send_input(const T &value) {
        Nodes nodes(value);
        return detail::output<uint64_t>(lw_client_send_input, handle(), nodes.data(), nodes.size());
    }
    template <class T> T input(uint64_t number) const {
        const lw_value *values;
        size_t count;
        check(lw_client_input(handle(), number, &values, &count));
        return Reader(values, count).read<T>();
    }
    void predict(EntityId entity) { check(lw_client_predict(handle(), detail::raw(entity))); }
    std::optional<lw_confirmed> reconcile() {
        auto confirmed = detail::described<lw_confirmed>(lw_client_reconcile, handle());
        if (confirmed.tick == 0) return std::nullopt;
        return confirmed;
    }
};

}  // namespace lanewire

#endif
