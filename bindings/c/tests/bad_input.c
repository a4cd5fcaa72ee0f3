// A caller's mistakes give errors that name the cause, and leave everything usable.

#include "support.h"

static void bad_handles(const match *game) {
    lw_clock gone;
    OK(lw_clock_create(&gone));
    OK(lw_destroy(gone));
    const lw_handle handles[] = {0, gone, UINT64_MAX};
    for (size_t index = 0; index < COUNT(handles); index++) {
        FAILS(HANDLE, "destroyed", lw_destroy(handles[index]));
        FAILS(HANDLE, "destroyed", lw_flush(handles[index]));
        FAILS(HANDLE, "destroyed", lw_pacer_wait(handles[index], NULL));
    }
    lw_handle made;
    FAILS(HANDLE, "not a server or a client", lw_flush(game->schema));
    FAILS(HANDLE, "not a server", lw_server_tick(game->client));
    FAILS(HANDLE, "not a schema", lw_server_listen(NULL, game->server, NULL, &made));
    FAILS(HANDLE, "not a schema", lw_client_connect_local(game->server, game->server, NULL, NULL, 0, &made));
    FAILS(HANDLE, "not a local client", lw_client_set_faults(game->server, NULL, NULL));
    FAILS(HANDLE, "not a schema builder", lw_builder_build(game->schema, &made));
    FAILS(HANDLE, "not a clock", lw_clock_advance(game->client, 1, NULL));
}

static void bad_pointers_and_numbers(const match *game, lw_entity hero) {
    lw_handle made;
    lw_event event;
    size_t count;
    FAILS(ARGUMENT, "`toml` is null", lw_schema_from_toml(NULL, &made));
    FAILS(ARGUMENT, "`schema` is null", lw_schema_load(WORLD, NULL));
    FAILS(ARGUMENT, "UTF-8", lw_schema_from_toml("name = '\xFF'", &made));
    FAILS(ARGUMENT, "UTF-8", lw_close(game->client, LW_CLOSE_CLOSED, "\xC3"));
    FAILS(ARGUMENT, "`data` is null", lw_send(game->client, 0, CHAT, NULL, 1));
    FAILS(ARGUMENT, "too long", lw_send(game->client, 0, CHAT, (const uint8_t *)"", SIZE_MAX));
    FAILS(ARGUMENT, "`events` is null", lw_poll(game->client, NULL, sizeof event, 1, &count));
    FAILS(ARGUMENT, "capacity", lw_poll(game->client, &event, sizeof event, 0, &count));
    FAILS(ARGUMENT, "`values` is null", lw_write(game->server, hero, NULL, 0, NULL, 1));
    FAILS(ARGUMENT, "null", lw_get_stats(game->client, 0, NULL));
    FAILS(ARGUMENT, "LW_CLOSE_GAME", lw_close(game->client, LW_CLOSE_TIMEOUT, NULL));
    FAILS(ARGUMENT, "interest", lw_server_set_interest(game->server, hero, 9));
    FAILS(ARGUMENT, "above zero", lw_pacer_create(0, &made));
    FAILS(LINK, "", lw_client_connect("no url", 0, NULL, &made));
    FAILS(NOT_IN_SCHEMA, "lane", lw_send(game->client, 0, 99, NULL, 0));
    FAILS(NOT_IN_SCHEMA, "RPC", lw_call(game->client, 99, 0, 0, NULL, 0, NULL));
    FAILS(NOT_IN_SCHEMA, "", lw_item_count(game->server, hero, 99, &count));
    FAILS(UNKNOWN_PEER, "", lw_send(game->server, 999, CHAT, NULL, 0));
    FAILS(STALE_ENTITY, "", lw_server_despawn(game->server, UINT64_MAX));
    FAILS(NOT_ALLOWED, "", lw_call(game->server, ADD, 0, 0, NULL, 0, NULL));
    FAILS(NOT_ALLOWED, "", lw_reply(game->server, FIRE, game->peer, 1, &WORD(U8, 0), 1));
    lw_server_options options;
    OK(lw_server_options_init(&options, sizeof options));
    options.tick_rate = 0;
    FAILS(CONFIG, "tick_rate", lw_server_listen(NULL, game->schema, &options, &made));
}

#define WRITE(field, ...) \
    lw_write(game->server, hero, &(lw_field){field}, 1, (lw_value[]){__VA_ARGS__}, COUNT(((lw_value[]){__VA_ARGS__})))

static void bad_values(const match *game, lw_entity hero) {
    FAILS(VALUE, "health", WRITE(HEALTH, BYTES(STRING, "full")));
    FAILS(VALUE, "health", WRITE(HEALTH, WORD(U64, 256)));
    FAILS(VALUE, "left over", WRITE(HEALTH, WORD(U8, 1), WORD(U8, 2)));
    FAILS(VALUE, "not the kind", WRITE(HEALTH, {.kind = 99}));
    FAILS(VALUE, "UTF-8", WRITE(EMOTE, BYTES(STRING, "\xFF")));
    FAILS(VALUE, "null", WRITE(EMOTE, HOLDER(STRING, 3)));
    FAILS(VALUE, "nodes end", WRITE(BAG, HOLDER(LIST, UINT32_MAX)));
    FAILS(VALUE, "bag", WRITE(BAG, HOLDER(LIST, 1), HOLDER(STRUCT, 0)));
    FAILS(VALUE, "", WRITE(SCORES, HOLDER(MAP, 1), FLOATS(F32, 1), WORD(I32, 1)));
    FAILS(VALUE, "0 or 1", WRITE(BONUS, HOLDER(OPTIONAL, 2), WORD(I32, 1), WORD(I32, 1)));
    FAILS(VALUE, "order", WRITE(ORDER, WORD(ENUM, UINT64_MAX)));
    FAILS(NOT_IN_SCHEMA, "Hero", WRITE(PLAIN_FIELD(LW_KIND_U8), WORD(U8, 1)));
    static lw_value deep[100000];
    for (size_t index = 0; index < COUNT(deep); index++) deep[index] = HOLDER(LIST, 1);
    FAILS(VALUE, "too deep", lw_write(game->server, hero, &(lw_field){BAG}, 1, deep, COUNT(deep)));
    const lw_value half_good[] = {WORD(U8, 1), WORD(U8, 2)};
    FAILS(VALUE, "position", lw_write(game->server, hero, NULL, 0, half_good, 2));
    float column[3];
    FAILS(VALUE, "column's kind", lw_read_column(game->server, HEALTH, LW_KIND_F32, &hero, 1, column, 4));
    FAILS(VALUE, "a column is of", lw_read_column(game->server, EMOTE, LW_KIND_STRING, &hero, 1, column, 4));
    FAILS(ARGUMENT, "stride", lw_read_column(game->server, POSITION, LW_KIND_VEC3, &hero, 1, column, 4));
    FAILS(ARGUMENT, "null", lw_write_column(game->server, HEALTH, LW_KIND_U8, &hero, 1, NULL, 1));
    CHECK(holds(game->server, hero, HEALTH, &WORD(U64, 100), 1));
}

static void bad_versions(const match *game) {
    FAILS(VERSION, "update the library", lw_check_abi(LW_ABI_VERSION + 1));
    FAILS(VERSION, "", lw_check_abi(0));
    CHECK(strchr(lw_version(), '.'));
    lw_server_options options;
    lw_event event;
    size_t count;
    FAILS(VERSION, "sizeof", lw_get_stats(game->client, 0, &(lw_stats){0}));
    FAILS(VERSION, "newer", lw_get_stats(game->client, 0, &(lw_stats){.size = sizeof(lw_stats) + 8}));
    FAILS(VERSION, "lw_server_options", lw_server_options_init(&options, 8));
    FAILS(VERSION, "lw_event", lw_poll(game->client, &event, sizeof event - 1, 1, &count));
}

void test_bad_input(void) {
    match game = join(NULL);
    lw_entity hero;
    OK(lw_server_spawn(game.server, HERO, 0, NULL, 0, NULL, 0, &hero));
    bad_handles(&game);
    bad_pointers_and_numbers(&game, hero);
    bad_values(&game, hero);
    bad_versions(&game);
    CHECK(await(&game, game.client, LW_EVENT_SPAWNED).entity == hero);
    finish(&game);
}
