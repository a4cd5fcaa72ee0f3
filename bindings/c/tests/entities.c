// Replication: every type of field, columns, collections, owners, visibility and batches of events.

#include "support.h"

static lw_entity spawn_hero(const match *game, lw_peer owner) {
    lw_entity hero;
    OK(lw_server_spawn(game->server, HERO, owner, NULL, 0, NULL, 0, &hero));
    CHECK(await(game, game->client, LW_EVENT_SPAWNED).entity == hero);
    return hero;
}

static void every_simple_type_arrives(const match *game) {
    lw_entity hero = spawn_hero(game, 0), plain;
    const lw_value given[] = {
        WORD(BOOL, 1), WORD(U64, 255), WORD(U64, 65535), WORD(U64, UINT32_MAX), WORD(U64, UINT64_MAX),
        WORD(I64, -128), WORD(I64, -32768), WORD(I64, INT32_MIN), WORD(I64, INT64_MIN), FLOATS(F32, 0.1f),
        {.kind = LW_KIND_F64, .data.f64 = 0.1}, FLOATS(VEC2, 1, 2), FLOATS(VEC3, 3, 4, 5), FLOATS(QUAT, 0, 1, 0, 0),
        BYTES(STRING, "\xC3\xA9\0!"), BYTES(BYTES, "\0\xFF"), WORD(ENTITY, hero), WORD(PEER, game->peer),
    };
    OK(lw_server_spawn(game->server, PLAIN, 0, NULL, 0, given, COUNT(given), &plain));
    CHECK(await(game, game->client, LW_EVENT_SPAWNED).item == PLAIN);
    const lw_value *found;
    size_t count;
    OK(lw_read(game->client, plain, NULL, 0, &found, &count));
    CHECK(count == COUNT(given) && same_nodes(found, given, count));

    // Each kind of column writes exactly its element's bytes, and takes them back.
    const size_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 8, 12, 16, 0, 0, 8, 8};
    lw_entity copy;
    OK(lw_server_spawn(game->server, PLAIN, 0, NULL, 0, NULL, 0, &copy));
    for (lw_kind kind = LW_KIND_BOOL; kind <= LW_KIND_PEER; kind++) {
        if (sizes[kind] == 0) continue;
        void *element = malloc(sizes[kind]);
        OK(lw_read_column(game->client, PLAIN_FIELD(kind), kind, &plain, 1, element, sizes[kind]));
        OK(lw_write_column(game->server, PLAIN_FIELD(kind), kind, &copy, 1, element, sizes[kind]));
        CHECK(holds(game->server, copy, PLAIN_FIELD(kind), &given[kind - 1], 1));
        free(element);
    }
    await(game, game->client, LW_EVENT_SPAWNED);
}

static void containers_arrive_and_are_edited_by_element(const match *game) {
    lw_server server = game->server;
    lw_entity hero = spawn_hero(game, 0);
    const lw_field fields[] = {BAG, SCORES, BONUS, ORDER};
    const lw_value given[] = {
        HOLDER(LIST, 1), HOLDER(STRUCT, 2), BYTES(STRING, "rope"), WORD(U64, 2),
        HOLDER(MAP, 1), BYTES(STRING, "red"), WORD(I64, -3),
        HOLDER(OPTIONAL, 1), WORD(I64, 4),
        {.kind = LW_KIND_ENUM, .count = 1, .data.u64 = 1}, WORD(I64, -5),
    };
    OK(lw_write(server, hero, fields, 4, given, COUNT(given)));
    lw_event changed = await(game, game->client, LW_EVENT_CHANGED);
    CHECK(changed.entity == hero && changed.field_count == 4 && !memcmp(changed.fields, fields, sizeof fields));
    const lw_value *found;
    size_t count;
    OK(lw_read(game->client, hero, changed.fields, changed.field_count, &found, &count));
    CHECK(count == COUNT(given) && same_nodes(found, given, count));

    const lw_value lamp[] = {HOLDER(STRUCT, 2), BYTES(STRING, "lamp"), WORD(U64, 1)};
    OK(lw_server_set_item(server, hero, BAG, NULL, lamp, 3));
    OK(lw_server_remove_item(server, hero, BAG, &WORD(U32, 0)));
    OK(lw_server_set_item(server, hero, SCORES, &BYTES(STRING, "blue"), &WORD(I32, 9), 1));
    await(game, game->client, LW_EVENT_CHANGED);
    CHECK(lw_item_count(game->client, hero, SCORES, &count) == LW_OK && count == 2);
    OK(lw_read_item(game->client, hero, BAG, &WORD(U32, 0), &found, &count));
    CHECK(count == 3 && same_nodes(found, lamp, 3));
    CHECK(lw_read_item(game->client, hero, SCORES, &BYTES(STRING, "green"), &found, &count) == LW_OK && count == 0);
}

static void columns_follow_a_stride(const match *game) {
    struct { char tag; float position[3]; } written[3] = {{'a', {1, 2, 3}}, {'b', {4, 5, 6}}, {'c', {7, 8, 9}}};
    struct { float position[3]; double kept; } read[3] = {{.kept = 1}, {.kept = 1}, {.kept = 1}};
    lw_entity heroes[3];
    for (int index = 0; index < 3; index++) heroes[index] = spawn_hero(game, 0);
    OK(lw_write_column(game->server, POSITION, LW_KIND_VEC3, heroes, 3, written[0].position, sizeof written[0]));
    for (int index = 0; index < 3; index++) await(game, game->client, LW_EVENT_CHANGED);
    OK(lw_read_column(game->client, POSITION, LW_KIND_VEC3, heroes, 3, read, sizeof read[0]));
    for (int index = 0; index < 3; index++) {
        CHECK(!memcmp(read[index].position, written[index].position, sizeof(float[3])) && read[index].kept == 1);
    }
    OK(lw_server_despawn(game->server, heroes[2]));
    FAILS(STALE_ENTITY, "index 2",
          lw_read_column(game->server, POSITION, LW_KIND_VEC3, heroes, 3, read, sizeof read[0]));
    CHECK(await(game, game->client, LW_EVENT_DESPAWNED).entity == heroes[2]);
}

static void an_owner_writes_only_its_own_fields(const match *game) {
    lw_entity hero = spawn_hero(game, 0), listed[2];
    const lw_field emote = EMOTE, health = HEALTH;
    FAILS(NO_AUTHORITY, "", lw_write(game->client, hero, &emote, 1, &BYTES(STRING, "hi"), 1));
    OK(lw_server_set_owner(game->server, hero, game->peer));
    CHECK(await(game, game->client, LW_EVENT_OWNER_CHANGED).peer == game->peer);
    lw_entity_info info = {.size = sizeof info};
    OK(lw_entity_describe(game->client, hero, &info));
    CHECK(info.entity_type == HERO && info.owner == game->peer && info.tick > 0);
    size_t count;
    CHECK(lw_entities(game->client, HERO, game->peer, listed, 2, &count) == LW_OK && count == 1 && listed[0] == hero);
    CHECK(lw_entities(game->server, PLAIN, 0, NULL, 0, &count) == LW_OK && count == 2);
    CHECK(lw_entities(game->server, LW_NO_ITEM, 0, listed, 2, &count) == LW_OK && count == 7);

    FAILS(NOT_ALLOWED, "", lw_write(game->client, hero, &health, 1, &WORD(U8, 1), 1));
    OK(lw_write(game->client, hero, &emote, 1, &BYTES(STRING, "hi"), 1));
    lw_event written = await(game, game->server, LW_EVENT_WRITTEN);
    CHECK(written.peer == game->peer && written.field_count == 1 && written.fields[0] == EMOTE);
    CHECK(holds(game->server, hero, EMOTE, &BYTES(STRING, "hi"), 1));
}

static void a_hidden_entity_despawns_for_the_peer(const match *game) {
    lw_entity hero = spawn_hero(game, 0);
    bool seen;
    OK(lw_server_set_interest(game->server, hero, LW_INTEREST_MANUAL));
    CHECK(lw_server_is_visible(game->server, hero, game->peer, &seen) == LW_OK && !seen);
    CHECK(await(game, game->client, LW_EVENT_DESPAWNED).entity == hero);
    OK(lw_server_set_visibility(game->server, hero, game->peer, LW_VISIBILITY_SHOWN));
    CHECK(await(game, game->client, LW_EVENT_SPAWNED).entity == hero);
    CHECK(lw_contains(game->client, hero, &seen) == LW_OK && seen);
}

void test_entities(const char *url) {
    match game = join(url);
    every_simple_type_arrives(&game);
    containers_arrive_and_are_edited_by_element(&game);
    columns_follow_a_stride(&game);
    an_owner_writes_only_its_own_fields(&game);
    a_hidden_entity_despawns_for_the_peer(&game);
    finish(&game);
}

// The call is unreliable, since a despawn waits until the client has confirmed a reliable one.
static void an_entity_that_lives_within_one_batch_is_readable(const match *game) {
    lw_entity hero;
    OK(lw_server_spawn(game->server, HERO, 0, NULL, 0, &WORD(U8, 42), 1, &hero));
    OK(lw_call(game->server, BOOM, hero, 0, NULL, 0, NULL));
    OK(lw_server_tick(game->server));
    OK(lw_server_despawn(game->server, hero));
    OK(lw_server_tick(game->server));
    lw_event events[8];
    size_t count;
    OK(lw_poll(game->client, events, sizeof events[0], 8, &count));
    CHECK(count == 3 && events[0].kind == LW_EVENT_SPAWNED && events[1].kind == LW_EVENT_CALL);
    CHECK(events[1].entity == hero && events[2].kind == LW_EVENT_DESPAWNED);
    bool here;
    CHECK(holds(game->client, hero, HEALTH, &WORD(U64, 42), 1));
    CHECK(lw_contains(game->client, hero, &here) == LW_OK && !here);
    OK(lw_poll(game->client, events, sizeof events[0], 8, &count));
    const lw_value *found;
    FAILS(STALE_ENTITY, "", lw_read(game->client, hero, NULL, 0, &found, &count));
}

static void one_call_drains_ten_thousand_events(const match *game, lw_clock clock) {
    enum { MANY = 10000 };
    for (uint32_t index = 0; index < MANY; index++) OK(lw_send(game->server, game->peer, CHAT, (uint8_t *)&index, 4));
    for (int tick = 0; tick < 30; tick++) {
        OK(lw_clock_advance(clock, 16000, NULL));
        OK(lw_server_tick(game->server));
    }
    lw_event *events = malloc((MANY + 1) * sizeof *events);
    size_t count;
    OK(lw_poll(game->client, events, sizeof *events, MANY + 1, &count));
    CHECK(count == MANY);
    for (uint32_t index = 0; index < MANY; index++) {
        CHECK(events[index].data_size == 4 && !memcmp(events[index].data, &index, 4));
    }
    free(events);
}

void test_batches(void) {
    lw_server_options options;
    OK(lw_server_options_init(&options, sizeof options));
    OK(lw_clock_create(&options.clock));
    options.bytes_per_second = 100000000;
    match game = begin(NULL, &options, NULL);
    game.peer = await(&game, game.server, LW_EVENT_JOINED).peer;
    await(&game, game.client, LW_EVENT_SYNCED);
    // Nothing new is taken from the link until a round of polling has been finished.
    lw_event event;
    size_t count;
    CHECK(lw_poll(game.client, &event, sizeof event, 1, &count) == LW_OK && count == 0);
    an_entity_that_lives_within_one_batch_is_readable(&game);
    one_call_drains_ten_thousand_events(&game, options.clock);
    finish(&game);
    OK(lw_destroy(options.clock));
}
