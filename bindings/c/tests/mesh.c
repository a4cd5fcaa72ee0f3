// Peer sessions over loopback: three peers through a change of host, vetting, threads, and bad input.

#define _POSIX_C_SOURCE 200809L

#include <pthread.h>
#include <time.h>

#include "support.h"

#define APPLICATION "5d1c7a0e-3b52-4c8f-9e41-6a2b90d7f3c5"
#define INSTANCE "0a1b2c3d-4e5f-4061-8273-8495a6b7c8d9"
#define ANY_PORT "127.0.0.1:0"
#define PATIENCE_US 30000000
// A literal as a pointer and a size.
#define SPAN(literal) (const uint8_t *)(literal), sizeof(literal) - 1
#define SET(member, literal) (member = (const uint8_t *)(literal), member##_size = sizeof(literal) - 1)
#define HAS_DATA(holder, literal) \
    ((holder).data_size == sizeof(literal) - 1 && memcmp((holder).data, literal, sizeof(literal) - 1) == 0)
#define AWAIT(mesh, kind) next_of(mesh, LW_MESH_EVENT_##kind, __LINE__)

// Drops the events before it.
static lw_mesh_event next_of(lw_mesh mesh, uint32_t kind, int line) {
    for (;;) {
        bool arrived;
        lw_mesh_event event;
        size_t count;
        OK(lw_mesh_wait(mesh, PATIENCE_US, &arrived));
        check(arrived, "the event came", __FILE__, line);
        OK(lw_mesh_poll(mesh, &event, sizeof event, 1, &count));
        if (count == 1 && event.kind == kind) return event;
        check(count == 0 || event.kind != LW_MESH_EVENT_TERMINATED, event.text, __FILE__, line);
    }
}

static lw_mesh_options named(const char *name) {
    lw_mesh_options options;
    OK(lw_mesh_options_init(&options, sizeof options));
    options.name = name, options.listen = ANY_PORT;
    return options;
}

static const char *address_of(lw_mesh mesh) {
    const char *address;
    OK(lw_mesh_get_address(mesh, &address));
    return address;
}

static lw_mesh_player id_of(lw_mesh mesh) {
    lw_mesh_player player;
    OK(lw_mesh_get_local_player(mesh, &player));
    return player;
}

static lw_mesh hosting(lw_mesh_options options) {
    lw_mesh mesh;
    OK(lw_mesh_host(ANY_PORT, APPLICATION, &options, &mesh));
    lw_mesh_player player = AWAIT(mesh, CONNECTED).player;
    CHECK(player == id_of(mesh) && AWAIT(mesh, PLAYER_CREATED).player == player);
    return mesh;
}

static lw_mesh dialling(lw_mesh host, lw_mesh_options options) {
    lw_mesh mesh;
    OK(lw_mesh_connect(address_of(host), APPLICATION, &options, &mesh));
    return mesh;
}

static lw_mesh joined(lw_mesh host, lw_mesh_options options) {
    lw_mesh mesh = dialling(host, options);
    lw_mesh_player player = AWAIT(mesh, CONNECTED).player;
    while (AWAIT(host, PLAYER_CREATED).player != player) continue;
    return mesh;
}

static void players_are_listed(lw_mesh ada, lw_mesh bo) {
    lw_mesh_list list;
    size_t count;
    lw_mesh_player_info first = {.size = sizeof first}, second = first;
    OK(lw_mesh_get_players(bo, &list, &count));
    OK(lw_mesh_list_player(list, 0, &first));
    OK(lw_mesh_list_player(list, 1, &second));
    CHECK(count == 3 && first.id == id_of(ada) && first.is_host && !first.is_local && HAS_DATA(first, "red\0hat"));
    CHECK(!strcmp(first.name, "Ada") && !strcmp(first.address, address_of(ada)));
    CHECK(!strcmp(second.name, "B\xc3\xb6") && second.is_local && !second.is_host && !*second.address);
    FAILS(ARGUMENT, "the list has 3", lw_mesh_list_player(list, 3, &first));
    FAILS(HANDLE, "not a list of groups", lw_mesh_list_group(list, 0, NULL));
    first.size = 0;
    FAILS(VERSION, "sizeof", lw_mesh_list_player(list, 0, &first));
    OK(lw_destroy(list));
    uint64_t rtt_us = UINT64_MAX;
    CHECK(lw_mesh_get_rtt(bo, id_of(ada), &rtt_us) == LW_OK && rtt_us < PATIENCE_US);
    FAILS(UNKNOWN_PEER, "no connection", lw_mesh_get_rtt(bo, id_of(bo), &rtt_us));
}

static void a_group_lives_and_ends(lw_mesh bo, lw_mesh cy) {
    lw_mesh_request request;
    OK(lw_mesh_create_group(bo, "red", SPAN("flag"), LW_MESH_GROUP_UNTIL_EMPTY, &request));
    lw_mesh_event event = AWAIT(bo, COMPLETED);
    lw_mesh_group red = event.group;
    CHECK(event.request == request && event.result == LW_OK && red != 0);
    event = AWAIT(cy, GROUP_CREATED);
    CHECK(event.group == red && HAS_DATA(*event.group_info, "flag"));
    CHECK(event.group_info->lifetime == LW_MESH_GROUP_UNTIL_EMPTY);
    OK(lw_mesh_add_member(bo, red, id_of(cy), NULL));
    event = AWAIT(bo, MEMBER_ADDED);
    CHECK(event.group == red && event.player == id_of(cy));
    OK(lw_mesh_send(bo, LW_MESH_TO_GROUP, red, SPAN("to red"), LW_MESH_SEND_GUARANTEED, NULL));
    event = AWAIT(cy, DATA);
    CHECK(HAS_DATA(event, "to red"));
    OK(lw_mesh_set_group_info(cy, red, "crimson", NULL, 0, NULL));
    CHECK(!strcmp(AWAIT(bo, GROUP_UPDATED).group_info->name, "crimson"));

    lw_mesh_list list;
    size_t count;
    lw_mesh_group_info group = {.size = sizeof group};
    OK(lw_mesh_get_groups(bo, &list, &count));
    OK(lw_mesh_remove_member(bo, red, id_of(cy), NULL));
    CHECK(AWAIT(bo, MEMBER_REMOVED).player == id_of(cy) && AWAIT(bo, GROUP_DESTROYED).group == red);
    // The list is from before.
    OK(lw_mesh_list_group(list, 0, &group));
    CHECK(count == 1 && group.id == red && group.member_count == 1 && group.members[0] == id_of(cy));
    OK(lw_destroy(list));

    OK(lw_mesh_create_group(bo, "blue", NULL, 0, LW_MESH_GROUP_FOR_SESSION, NULL));
    lw_mesh_group blue = AWAIT(bo, GROUP_CREATED).group;
    OK(lw_mesh_destroy_group(bo, blue, NULL));
    CHECK(AWAIT(bo, GROUP_DESTROYED).group == blue);
    FAILS(UNKNOWN_GROUP, "not in the session", lw_mesh_destroy_group(bo, blue, NULL));
}

static void three_peers_outlive_their_host(void) {
    lw_mesh_options options = named("Ada");
    SET(options.data, "red\0hat");
    lw_mesh ada = hosting(options), bo = joined(ada, named("B\xc3\xb6")), cy = joined(ada, named("Cy"));
    while (AWAIT(bo, PLAYER_CREATED).player != id_of(cy)) continue;
    players_are_listed(ada, bo);

    lw_mesh_request request;
    uint32_t flags = LW_MESH_SEND_GUARANTEED | LW_MESH_SEND_NO_LOOPBACK | LW_MESH_SEND_COMPLETION;
    OK(lw_mesh_send(cy, LW_MESH_TO_ALL, 0, SPAN("hello"), flags, &request));
    lw_mesh_event event = AWAIT(ada, DATA);
    CHECK(event.player == id_of(cy) && HAS_DATA(event, "hello") && AWAIT(bo, DATA).player == id_of(cy));
    event = AWAIT(cy, COMPLETED);
    CHECK(event.request == request && event.result == LW_OK && !*event.text);
    OK(lw_mesh_set_info(cy, "Cyd", SPAN("cap"), NULL));
    event = AWAIT(bo, PLAYER_UPDATED);
    CHECK(!strcmp(event.player_info->name, "Cyd") && HAS_DATA(*event.player_info, "cap"));
    a_group_lives_and_ends(bo, cy);

    lw_mesh_player gone = id_of(ada);
    OK(lw_mesh_close(ada));
    event = AWAIT(ada, TERMINATED);
    CHECK(event.reason == LW_MESH_END_CLOSED && event.flushed);
    bool arrived = true;
    CHECK(lw_mesh_wait(ada, UINT64_MAX, &arrived) == LW_OK && !arrived);
    FAILS(NOT_CONNECTED, "ended", lw_mesh_get_local_player(ada, &gone));
    OK(lw_destroy(ada));
    event = AWAIT(cy, PLAYER_DESTROYED);
    CHECK(event.player == gone && event.reason == LW_MESH_DEPARTURE_LEFT);
    CHECK(AWAIT(bo, HOST_MIGRATED).player_info->is_local);
    event = AWAIT(cy, HOST_MIGRATED);
    CHECK(event.player == id_of(bo) && !strcmp(event.player_info->address, address_of(bo)));

    lw_mesh di = joined(bo, named("Di"));
    OK(lw_mesh_send(di, LW_MESH_TO_PLAYER, id_of(cy), SPAN("late"), LW_MESH_SEND_GUARANTEED, NULL));
    CHECK(AWAIT(cy, DATA).player == id_of(di));
    FAILS(NOT_HOST, "only the host", lw_mesh_kick(cy, id_of(di), NULL, 0));
    OK(lw_mesh_kick(bo, id_of(di), SPAN("rude")));
    event = AWAIT(di, TERMINATED);
    CHECK(event.reason == LW_MESH_END_REMOVED && HAS_DATA(event, "rude"));
    CHECK(AWAIT(bo, PLAYER_DESTROYED).reason == LW_MESH_DEPARTURE_REMOVED);
    OK(lw_mesh_end_session(bo, SPAN("over")));
    event = AWAIT(cy, TERMINATED);
    CHECK(event.reason == LW_MESH_END_REMOVED && HAS_DATA(event, "over"));
    CHECK(lw_destroy(bo) == LW_OK && lw_destroy(cy) == LW_OK && lw_destroy(di) == LW_OK);
}

static void is_described_as_hosted(lw_mesh_list list, const char *address) {
    lw_mesh_session_info session = {.size = sizeof session};
    OK(lw_mesh_list_session(list, 0, &session));
    CHECK(!strcmp(session.application, APPLICATION) && !strcmp(session.instance, INSTANCE));
    CHECK(!strcmp(session.name, "Dunes") && HAS_DATA(session, "night") && !strcmp(session.address, address));
    CHECK(session.player_count == 1 && session.max_players == 3 && (session.rtt_us > 0) == (*address != 0));
    CHECK(session.password_required && session.is_signed && !session.host_migration);
    OK(lw_destroy(list));
}

static void a_session_is_found_and_vets_joins_and_addresses(void) {
    lw_mesh_options options = named("Ada");
    OK(lw_io_thread_create(&options.io_thread));
    options.session_name = "Dunes", options.password = "sesame", options.instance = INSTANCE;
    SET(options.session_data, "night");
    options.max_players = 3, options.host_migration = 0, options.signing = 1, options.vet_joins = 1;
    lw_mesh ada = hosting(options);
    OK(lw_destroy(options.io_thread));
    lw_mesh_list list;
    size_t count;
    OK(lw_mesh_get_session(ada, &list, &count));
    is_described_as_hosted(list, "");
    for (time_t deadline = time(NULL) + 30;; OK(lw_destroy(list))) {
        OK(lw_mesh_find(address_of(ada), APPLICATION, 50, &list, &count));
        if (count == 1) break;
        CHECK(time(NULL) < deadline);
    }
    is_described_as_hosted(list, address_of(ada));

    options = named("Bo");
    lw_mesh bo = dialling(ada, options);
    lw_mesh_event event = AWAIT(bo, TERMINATED);
    CHECK(event.reason == LW_MESH_END_REFUSED && event.refusal == LW_MESH_REFUSAL_WRONG_PASSWORD);
    CHECK(event.hresult == 0x80158410 && strstr(event.text, "password"));
    OK(lw_destroy(bo));

    options.password = "sesame", options.vet_addresses = 1;
    SET(options.data, "cap");
    SET(options.join_data, "ticket");
    bo = dialling(ada, options);
    event = AWAIT(ada, JOIN_REQUEST);
    CHECK(HAS_DATA(event, "ticket") && HAS_DATA(*event.player_info, "cap") && !strcmp(event.player_info->name, "Bo"));
    CHECK(!strcmp(event.player_info->address, address_of(bo)));
    OK(lw_mesh_refuse(ada, event.request, SPAN("not yet")));
    FAILS(UNKNOWN_REQUEST, "already answered", lw_mesh_accept(ada, event.request, NULL, 0));
    event = AWAIT(bo, TERMINATED);
    CHECK(event.refusal == LW_MESH_REFUSAL_APPLICATION && HAS_DATA(event, "not yet"));
    OK(lw_destroy(bo));

    bo = dialling(ada, options);
    OK(lw_mesh_accept(ada, AWAIT(ada, JOIN_REQUEST).request, SPAN("welcome")));
    event = AWAIT(bo, CONNECTED);
    CHECK(HAS_DATA(event, "welcome"));
    options.vet_addresses = 0;
    lw_mesh cy = dialling(ada, options);
    OK(lw_mesh_accept(ada, AWAIT(ada, JOIN_REQUEST).request, NULL, 0));
    event = AWAIT(bo, ADDRESS_PROPOSED);
    CHECK(!strcmp(event.text, address_of(cy)) && event.player != 0);
    OK(lw_mesh_refuse(bo, event.request, NULL, 0));
    event = AWAIT(cy, TERMINATED);
    CHECK(event.reason == LW_MESH_END_NOT_REACHABLE && event.player == id_of(bo));
    OK(lw_destroy(ada));
    CHECK(AWAIT(bo, TERMINATED).reason == LW_MESH_END_HOST_LOST);
    CHECK(lw_destroy(bo) == LW_OK && lw_destroy(cy) == LW_OK);
}

typedef struct {
    lw_mesh mesh;
    pthread_barrier_t ready;
} waiter;

static void *wait_for_a_message_and_then_for_good(void *argument) {
    waiter *shared = argument;
    pthread_barrier_wait(&shared->ready);
    CHECK(AWAIT(shared->mesh, DATA).data[0] == 'w');
    pthread_barrier_wait(&shared->ready);
    FAILS(HANDLE, "destroyed", lw_mesh_wait(shared->mesh, PATIENCE_US, NULL));
    return NULL;
}

// A thousand calls that each had to outwait a slice of the other thread's wait would outlast its patience.
static void a_wait_holds_up_no_other_thread(void) {
    waiter shared = {.mesh = hosting(named("Ada"))};
    pthread_t thread;
    CHECK(pthread_barrier_init(&shared.ready, NULL, 2) == 0);
    CHECK(pthread_create(&thread, NULL, wait_for_a_message_and_then_for_good, &shared) == 0);
    pthread_barrier_wait(&shared.ready);
    for (int i = 0; i < 1000; i++) OK(lw_mesh_wait(shared.mesh, 10, NULL));
    OK(lw_mesh_send(shared.mesh, LW_MESH_TO_ALL, 0, SPAN("wake"), 0, NULL));
    pthread_barrier_wait(&shared.ready);
    OK(lw_mesh_wait(shared.mesh, 1000, NULL));
    char address[64];
    snprintf(address, sizeof address, "%s", address_of(shared.mesh));
    OK(lw_destroy(shared.mesh));
    // The port is free on return, although the other thread was using the peer.
    lw_mesh again;
    OK(lw_mesh_host(address, APPLICATION, NULL, &again));
    OK(lw_destroy(again));
    CHECK(pthread_join(thread, NULL) == 0 && pthread_barrier_destroy(&shared.ready) == 0);
}

// Hosts with one member of good options changed.
#define REFUSED(error, words, change) \
    (options = named("Ada"), options.change, FAILS(error, words, lw_mesh_host(ANY_PORT, APPLICATION, &options, &none)))

static void bad_input_is_refused(void) {
    lw_mesh none = 0, ada = hosting(named(NULL));
    lw_mesh_options options;
    REFUSED(VERSION, "sizeof", size = 1);
    REFUSED(ARGUMENT, "`name` is not UTF-8", name = "\xff");
    REFUSED(ARGUMENT, "`data` is null", data_size = 1);
    REFUSED(ARGUMENT, "`instance`", instance = "7");
    REFUSED(ARGUMENT, "discovery", discovery = 3);
    REFUSED(CONFIG, "100 ms", timeout_ms = 1);
    REFUSED(CONFIG, "a day", timeout_ms = UINT64_MAX);
    REFUSED(HANDLE, "not an I/O thread", io_thread = ada);
    FAILS(ARGUMENT, "not a GUID", lw_mesh_host(ANY_PORT, "my game", NULL, &none));
    FAILS(ARGUMENT, "`application` is null", lw_mesh_connect(address_of(ada), NULL, NULL, &none));
    FAILS(ARGUMENT, "`mesh` is null", lw_mesh_host(ANY_PORT, APPLICATION, NULL, NULL));
    FAILS(LINK, "not an address", lw_mesh_connect("127.0.0.1", APPLICATION, NULL, &none));
    FAILS(LINK, "cannot listen", lw_mesh_host(address_of(ada), APPLICATION, NULL, &none));
    CHECK(none == 0);

    static const uint8_t large[(1 << 20) + 1];
    FAILS(OVER_LIMIT, "limit", lw_mesh_send(ada, LW_MESH_TO_ALL, 0, large, sizeof large, 0, NULL));
    FAILS(OVER_LIMIT, "limit", lw_mesh_set_info(ada, "", large, 2049, NULL));
    FAILS(ARGUMENT, "empty", lw_mesh_send(ada, LW_MESH_TO_ALL, 0, NULL, 0, 0, NULL));
    FAILS(ARGUMENT, "0x10", lw_mesh_send(ada, LW_MESH_TO_ALL, 0, SPAN("x"), 17, NULL));
    FAILS(ARGUMENT, "`to`", lw_mesh_send(ada, 3, 0, SPAN("x"), 0, NULL));
    FAILS(ARGUMENT, "must be 0", lw_mesh_send(ada, LW_MESH_TO_ALL, 1, SPAN("x"), 0, NULL));
    FAILS(UNKNOWN_PEER, "player 00000000", lw_mesh_send(ada, LW_MESH_TO_PLAYER, 0, SPAN("x"), 0, NULL));
    FAILS(UNKNOWN_GROUP, "group", lw_mesh_send(ada, LW_MESH_TO_GROUP, id_of(ada), SPAN("x"), 0, NULL));
    FAILS(ARGUMENT, "lifetime", lw_mesh_create_group(ada, "", NULL, 0, 2, NULL));
    FAILS(NOT_ALLOWED, "itself", lw_mesh_kick(ada, id_of(ada), NULL, 0));

    lw_mesh_event events[4];
    size_t count;
    OK(lw_mesh_send(ada, LW_MESH_TO_ALL, 0, SPAN("one"), 0, NULL));
    OK(lw_mesh_send(ada, LW_MESH_TO_ALL, 0, SPAN("two"), LW_MESH_SEND_NON_SEQUENTIAL, NULL));
    OK(lw_mesh_send(ada, LW_MESH_TO_ALL, 0, SPAN("none"), LW_MESH_SEND_NO_LOOPBACK, NULL));
    FAILS(VERSION, "sizeof", lw_mesh_poll(ada, events, 4, 1, &count));
    FAILS(ARGUMENT, "above zero", lw_mesh_poll(ada, events, sizeof events[0], 0, &count));
    FAILS(ARGUMENT, "`count` is null", lw_mesh_poll(ada, events, sizeof events[0], 1, NULL));
    // The refused calls sent nothing and took nothing.
    OK(lw_mesh_poll(ada, events, sizeof events[0], COUNT(events), &count));
    CHECK(count == 2 && HAS_DATA(events[0], "one") && HAS_DATA(events[1], "two"));

    FAILS(ARGUMENT, "`list` is null", lw_mesh_get_players(ada, NULL, &count));
    FAILS(ARGUMENT, "`address` is null", lw_mesh_find(NULL, NULL, 1, &none, &count));
    FAILS(HANDLE, "not a server or a client", lw_flush(ada));
    FAILS(HANDLE, "not a list", lw_mesh_list_player(ada, 0, NULL));
    OK(lw_destroy(ada));
    FAILS(HANDLE, "destroyed", lw_mesh_close(ada));
}

void test_mesh(void) {
    three_peers_outlive_their_host();
    a_session_is_found_and_vets_joins_and_addresses();
    a_wait_holds_up_no_other_thread();
    bad_input_is_refused();
}
