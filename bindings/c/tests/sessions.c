// Sessions: admission, messages, calls, figures and closing; and the objects beside endpoints.

#include "support.h"

static bool carries(lw_event event, const char *text) {
    return event.data_size == strlen(text) && !memcmp(event.data, text, event.data_size);
}

static match ask_to_join(const char *url) {
    lw_server_options server;
    lw_client_options client;
    OK(lw_server_options_init(&server, sizeof server));
    OK(lw_client_options_init(&client, sizeof client));
    server.ask_admission = 1;
    server.tick_rate = 25;
    client.join_data = (const uint8_t *)"token";
    client.join_data_size = 5;
    match game = begin(url, &server, &client);
    lw_event request = await(&game, game.server, LW_EVENT_JOIN_REQUEST);
    CHECK(carries(request, "token") && (url ? strstr(request.text, "127.0.0.1:") != NULL : !*request.text));
    game.peer = request.peer;
    return game;
}

static void an_admitted_client_is_a_peer(const match *game, const char *transport) {
    OK(lw_server_accept(game->server, game->peer));
    await(game, game->client, LW_EVENT_SYNCED);
    lw_client_info client = {.size = sizeof client};
    OK(lw_client_describe(game->client, &client));
    CHECK(client.status == LW_STATUS_CONNECTED && client.synced && client.tick_rate == 25 && client.peer == game->peer);
    lw_peer_info info = {.size = sizeof info};
    OK(lw_server_peer(game->server, game->peer, &info));
    CHECK(!strcmp(info.transport, transport) && info.join_data_size == 5 && !memcmp(info.join_data, "token", 5));
    lw_peer peer;
    size_t count;
    CHECK(lw_server_peers(game->server, &peer, 1, &count) == LW_OK && count == 1 && peer == game->peer);
    uint64_t built, heard;
    OK(lw_get_tick(game->server, &built));
    CHECK(lw_get_tick(game->client, &heard) == LW_OK && heard > 0 && heard < built);
}

static void messages_go_both_ways_and_are_counted(const match *game, const char *transport) {
    OK(lw_send(game->client, 0, CHAT, (const uint8_t *)"up", 2));
    lw_event event = await(game, game->server, LW_EVENT_MESSAGE);
    CHECK(carries(event, "up") && event.peer == game->peer && event.item == CHAT);
    OK(lw_server_broadcast(game->server, CHAT, (const uint8_t *)"all", 3));
    OK(lw_server_send_to_many(game->server, &game->peer, 1, CHAT, NULL, 0));
    CHECK(carries(await(game, game->client, LW_EVENT_MESSAGE), "all"));
    CHECK(carries(await(game, game->client, LW_EVENT_MESSAGE), ""));
    lw_traffic traffic = {.size = sizeof traffic};
    OK(lw_get_traffic(game->server, game->peer, CHAT, &traffic));
    CHECK(traffic.messages_sent == 2 && traffic.payload_bytes_sent == 3 && traffic.payload_bytes_received == 2);
    CHECK(lw_get_traffic(game->client, 0, LW_TRAFFIC_CALLS, &traffic) == LW_OK && traffic.messages_sent == 0);
    lw_stats stats = {.size = sizeof stats};
    CHECK(lw_get_stats(game->client, 0, &stats) == LW_OK && !strcmp(stats.transport, transport) && stats.packets_sent);

    // The lane compresses, so only noise fills its queue before the server's budget for decoding runs out.
    static uint8_t big[16000];
    for (size_t i = 0; i < sizeof big; i++) big[i] = (uint8_t)rand();
    lw_result result = LW_OK;
    for (int tries = 0; tries < 10000 && !result; tries++) result = lw_send(game->client, 0, CHAT, big, sizeof big);
    CHECK(result == LW_ERROR_WOULD_BLOCK && await(game, game->client, LW_EVENT_WRITABLE).item == CHAT);
}

static void requests_go_both_ways(const match *game) {
    uint64_t call;
    OK(lw_call(game->client, ADD, 0, 0, &WORD(I32, -3), 1, &call));
    lw_event event = await(game, game->server, LW_EVENT_CALL);
    CHECK(event.item == ADD && event.value_count == 2);
    CHECK(event.values[0].data.i64 == -3 && event.values[1].data.i64 == 10);
    FAILS(VALUE, "", lw_reply(game->server, ADD, event.peer, event.call, &BYTES(STRING, "seven"), 1));
    OK(lw_reply(game->server, ADD, event.peer, event.call, &WORD(I64, 7), 1));
    event = await(game, game->client, LW_EVENT_REPLY);
    CHECK(event.call == call && event.result == LW_OK && event.value_count == 1 && event.values->data.i64 == 7);

    OK(lw_call(game->server, ASK, 0, game->peer, NULL, 0, &call));
    event = await(game, game->client, LW_EVENT_CALL);
    OK(lw_reply_error(game->client, event.item, event.peer, event.call, "busy"));
    event = await(game, game->server, LW_EVENT_REPLY);
    CHECK(event.call == call && event.result == LW_ERROR_FAILED && !strcmp(event.text, "busy"));

    lw_entity hero;
    OK(lw_server_spawn(game->server, HERO, game->peer, NULL, 0, NULL, 0, &hero));
    await(game, game->client, LW_EVENT_SPAWNED);
    for (int shot = 0; shot < 40; shot++) OK(lw_call(game->client, FIRE, hero, 0, &FLOATS(VEC3, 0, 1, 0), 1, NULL));
    event = await(game, game->server, LW_EVENT_CALL);
    CHECK(event.entity == hero && event.call == 0 && event.values->data.f32[1] == 1);
    CHECK(await(game, game->server, LW_EVENT_CALL_REFUSED).result == LW_ERROR_RATE_LIMITED);
}

void test_sessions(const char *url) {
    match game = ask_to_join(url);
    an_admitted_client_is_a_peer(&game, url ? "quic" : "memory");
    messages_go_both_ways_and_are_counted(&game, url ? "quic" : "memory");
    requests_go_both_ways(&game);
    OK(lw_close(game.client, LW_CLOSE_GAME + 7, "bye"));
    lw_event left = await(&game, game.server, LW_EVENT_LEFT);
    CHECK(left.code == LW_CLOSE_GAME + 7 && left.origin == LW_ORIGIN_REMOTE && !strcmp(left.text, "bye"));
    finish(&game);

    game = ask_to_join(url);
    FAILS(ARGUMENT, "", lw_server_kick(game.server, game.peer, LW_CLOSE_TIMEOUT, NULL));
    OK(lw_server_refuse(game.server, game.peer, "full"));
    left = await(&game, game.client, LW_EVENT_DISCONNECTED);
    CHECK(left.code == LW_CLOSE_REFUSED && !strcmp(left.text, "full"));
    finish(&game);
}

static void a_client_without_a_schema_shares_an_io_thread(void) {
    lw_server_options server;
    lw_client_options client;
    OK(lw_server_options_init(&server, sizeof server));
    OK(lw_client_options_init(&client, sizeof client));
    OK(lw_io_thread_create(&server.io_thread));
    client.io_thread = server.io_thread;
    match game = {0};
    const char *text;
    OK(lw_schema_from_toml("name = 'tiny'\n[entity.Dot]\nx = 'u8'", &game.schema));
    OK(lw_server_listen(LOOPBACK, game.schema, &server, &game.server));
    OK(lw_destroy(game.schema));
    CHECK(lw_server_address(game.server, 0, &text) == LW_OK && strstr(text, "127.0.0.1:"));
    CHECK(lw_server_address(game.server, 1, &text) == LW_OK && !text);
    OK(lw_server_join_url(game.server, 0, &text));
    OK(lw_client_connect(text, 0, &client, &game.client));
    OK(lw_destroy(server.io_thread));
    FAILS(NOT_CONNECTED, "", lw_get_schema(game.client, &game.schema));
    await(&game, game.client, LW_EVENT_CONNECTED);
    OK(lw_get_schema(game.client, &game.schema));
    lw_field field;
    CHECK(lw_find_field(game.schema, "Dot", "x", &field) == LW_OK && field == 0);
    finish(&game);
}

static void a_partition_times_out_in_virtual_time(void) {
    lw_server_options options;
    OK(lw_server_options_init(&options, sizeof options));
    OK(lw_clock_create(&options.clock));
    match game = begin(NULL, &options, NULL);
    await(&game, game.client, LW_EVENT_SYNCED);
    lw_faults partition = {.size = sizeof partition, .loss = 1};
    OK(lw_client_set_faults(game.client, &partition, &partition));
    CHECK(await(&game, game.client, LW_EVENT_DISCONNECTED).code == LW_CLOSE_TIMEOUT);
    uint64_t now;
    CHECK(lw_clock_advance(options.clock, 0, &now) == LW_OK && now >= options.timeout_ms * 1000ull);
    finish(&game);
    OK(lw_destroy(options.clock));
}

void test_services(void) {
    a_client_without_a_schema_shares_an_io_thread();
    a_partition_times_out_in_virtual_time();
    lw_pacer pacer;
    uint64_t remaining;
    OK(lw_pacer_create(100, &pacer));
    OK(lw_pacer_wait(pacer, NULL));
    CHECK(lw_pacer_remaining(pacer, &remaining) == LW_OK && remaining <= 10000);
    OK(lw_destroy(pacer));
}
