// Running in public: tickets, resuming, matches on one listener, a stored certificate and each peer's budgets.

#include "support.h"

// For "eu-1" and the player "zoë", until the year 3000.
static const char TICKET[] = "eyJ0eXAiOiJKV1QiLCJhbGciOiJFZERTQSJ9."
                             "eyJhdWQiOiJldS0xIiwiZXhwIjozMjUwMzY4MDAwMCwic3ViIjoiem_DqyJ9."
                             "RdS-H2XWeE5iIbyxDjSlUEClXLC6HdJ0qaL_dqZTigLwjM_uO_94-3ztI2LmfWLypMHwIRmYK__Bz5aCMEl5Ag";
static const char PUBLIC_KEY[] = "-----BEGIN PUBLIC KEY-----\n"
                                 "MCowBQYDK2VwAyEAUrFCgKbCtj8cw7qMgrCFTqv4F3HbenGnKWXMUtRXOW8=\n"
                                 "-----END PUBLIC KEY-----\n";

// Replaces the match's client with a new local one.
static void rejoin(match *game, const lw_client_options *options) {
    OK(lw_destroy(game->client));
    OK(lw_client_connect_local(game->server, game->schema, options, NULL, 1, &game->client));
}

static void a_ticket_admits_once(void) {
    lw_tickets tickets;
    lw_server_options server;
    lw_client_options client;
    OK(lw_tickets_init(&tickets, sizeof tickets));
    OK(lw_server_options_init(&server, sizeof server));
    OK(lw_client_options_init(&client, sizeof client));
    tickets.audience = "eu-1", tickets.public_keys = PUBLIC_KEY, tickets.max_lifetime_ms = INT64_MAX;
    server.tickets = &tickets, server.ask_admission = 1;
    client.ticket = TICKET;
    match game = begin(NULL, &server, &client);
    lw_event event = await(&game, game.server, LW_EVENT_JOIN_REQUEST);
    CHECK(!strcmp(event.ticket_player, "zo\xc3\xab") && strstr(event.ticket_claims, "\"aud\":\"eu-1\""));
    OK(lw_server_accept(game.server, event.peer));
    await(&game, game.server, LW_EVENT_JOINED);
    lw_peer_info info = {.size = sizeof info};
    CHECK(lw_server_peer(game.server, event.peer, &info) == LW_OK && !strcmp(info.ticket_player, "zo\xc3\xab"));

    rejoin(&game, &client);
    event = await(&game, game.client, LW_EVENT_DISCONNECTED);
    CHECK(event.code == LW_CLOSE_TICKET && !strncmp(event.text, "replayed:", 9));

    lw_server refused;
    tickets.secrets = &(lw_secret){(const uint8_t *)"short", 5}, tickets.secret_count = 1;
    FAILS(LINK, "32", lw_server_listen(NULL, game.schema, &server, &refused));
    finish(&game);
}

static void a_session_outlives_its_link_and_its_client(void) {
    match game = join(LOOPBACK);
    lw_entity hero;
    OK(lw_server_spawn(game.server, HERO, game.peer, NULL, 0, NULL, 0, &hero));
    OK(lw_client_reconnect(game.client));
    lw_client_info info = {.size = sizeof info};
    CHECK(lw_client_describe(game.client, &info) == LW_OK && info.status == LW_STATUS_AWAY);
    OK(lw_send(game.client, 0, CHAT, (const uint8_t *)"meanwhile", 9));
    CHECK(await(&game, game.server, LW_EVENT_AWAY).peer == game.peer);
    lw_event event = await(&game, game.server, LW_EVENT_BACK);
    CHECK(event.peer == game.peer && !event.restarted);
    CHECK(await(&game, game.server, LW_EVENT_MESSAGE).data_size == 9);
    bool away = true;
    uint64_t empty = 1;
    CHECK(lw_server_is_away(game.server, game.peer, &away) == LW_OK && !away);
    CHECK(lw_server_empty_for(game.server, &empty) == LW_OK && empty == 0);

    lw_client_options options;
    OK(lw_client_options_init(&options, sizeof options));
    OK(lw_client_resume_token(game.client, &options.resume_token));
    match next = game;
    OK(lw_client_connect_local(game.server, game.schema, &options, NULL, 1, &next.client));
    event = await(&next, game.server, LW_EVENT_BACK);
    CHECK(event.peer == game.peer && event.restarted);
    CHECK(await(&next, next.client, LW_EVENT_SPAWNED).entity == hero);
    CHECK(await(&game, game.client, LW_EVENT_DISCONNECTED).code == LW_CLOSE_REPLACED);
    OK(lw_destroy(next.client));
    finish(&game);
}

static void matches_share_a_listener(void) {
    lw_listener_options options;
    lw_listener listener;
    OK(lw_listener_options_init(&options, sizeof options));
    FAILS(CONFIG, "no path", lw_listener_listen(LOOPBACK "/a", &options, &listener));
    OK(lw_listener_listen(LOOPBACK, &options, &listener));
    const char *address, *url;
    OK(lw_listener_address(listener, 0, &address));

    match game = {0};
    lw_server other;
    OK(lw_schema_load(WORLD, &game.schema));
    OK(lw_server_listen_on(listener, "/a", game.schema, NULL, &game.server));
    FAILS(LINK, "/a", lw_server_listen_on(listener, "/a", game.schema, NULL, &other));
    OK(lw_server_listen_on(listener, "/b", game.schema, NULL, &other));
    CHECK(lw_server_join_url(game.server, 0, &url) == LW_OK && strstr(url, address) && strstr(url, "/a?"));
    OK(lw_destroy(listener));
    OK(lw_client_connect(url, game.schema, NULL, &game.client));
    await(&game, game.server, LW_EVENT_JOINED);
    OK(lw_destroy(game.client));

    OK(lw_server_join_url(other, 0, &url));
    OK(lw_client_connect(url, game.schema, NULL, &game.client));
    OK(lw_destroy(other));
    CHECK(await(&game, game.client, LW_EVENT_DISCONNECTED).code == LW_CLOSE_NO_MATCH);
    finish(&game);
}

static void a_stored_certificate_keeps_its_pins(const char *file) {
    lw_server_options options;
    OK(lw_server_options_init(&options, sizeof options));
    options.stored_certificate = file;
    remove(file);
    char pins[2][256];
    for (size_t run = 0; run < COUNT(pins); run++) {
        const char *url;
        match game = begin(LOOPBACK, &options, NULL);
        await(&game, game.client, LW_EVENT_CONNECTED);
        OK(lw_server_join_url(game.server, 0, &url));
        snprintf(pins[run], sizeof pins[run], "%s", strstr(url, "pin="));
        finish(&game);
    }
    CHECK(!strcmp(pins[0], pins[1]) && remove(file) == 0);
}

static void a_flood_is_closed(void) {
    lw_server_options options;
    OK(lw_server_options_init(&options, sizeof options));
    options.inbound_messages_per_second = 100;
    match game = begin(NULL, &options, NULL);
    await(&game, game.client, LW_EVENT_SYNCED);
    for (int sent = 0; sent < 5000; sent++) OK(lw_send(game.client, 0, CHAT, NULL, 0));
    lw_event left = await(&game, game.server, LW_EVENT_LEFT);
    CHECK(left.code == LW_CLOSE_RATE_LIMITED && strstr(left.text, "inbound_messages_per_second"));
    finish(&game);
}

void test_public(const char *program) {
    char file[4096];
    snprintf(file, sizeof file, "%s.pem", program);
    a_ticket_admits_once();
    a_session_outlives_its_link_and_its_client();
    matches_share_a_listener();
    a_stored_certificate_keeps_its_pins(file);
    a_flood_is_closed();
}
