// What the C tests share: assertions, value nodes, and a server with one client.

#ifndef SUPPORT_H
#define SUPPORT_H

#include <lanewire.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == LW_OK)
// The call gives this error, and the error's text has these words.
#define FAILS(error, words, call) CHECK((call) == LW_ERROR_##error && strstr(lw_last_error(), words))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define WORD(sort, number) ((lw_value){.kind = LW_KIND_##sort, .data.u64 = (uint64_t)(number)})
#define FLOATS(sort, ...) ((lw_value){.kind = LW_KIND_##sort, .data.f32 = {__VA_ARGS__}})
#define HOLDER(sort, size) ((lw_value){.kind = LW_KIND_##sort, .count = (size)})
#define BYTES(sort, literal) \
    ((lw_value){.kind = LW_KIND_##sort, .count = sizeof(literal) - 1, .data.bytes = (const uint8_t *)(literal)})

#define WORLD "bindings/c/tests/world.toml"
#define LOOPBACK "quic://127.0.0.1:0"

// The places of world.toml's items, which schema.c confirms.
enum { HERO, PLAIN };
enum { ADD, ASK, BOOM, FIRE };
enum { HEALTH, POSITION, FACING, EMOTE, AMMO, BAG, SCORES, BONUS, ORDER };
enum { CHAT = 3 };
#define PLAIN_FIELD(kind) ((lw_field)PLAIN << 16 | ((kind) - 1))

static inline void check(bool holds, const char *condition, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
#ifndef NOT_LINKED
        fprintf(stderr, "the last error was: %s\n", lw_last_error());
#endif
        exit(1);
    }
}

typedef struct {
    lw_schema schema;
    lw_server server;
    lw_client client;
    lw_peer peer;
} match;

// A server, at `url` or local with null, and a client that has begun to connect. Any options may be null.
match begin(const char *url, const lw_server_options *server, const lw_client_options *client);
// The same for a match that has only its schema.
void connect_both(match *game, const char *url, const lw_server_options *server, const lw_client_options *client);
// The same with default options, once the client is synced.
match join(const char *url);
// Runs both sides until `side` has an event of this kind. All other events on the way are dropped.
lw_event await(const match *game, lw_endpoint side, uint32_t kind);
void finish(const match *game);
bool same_nodes(const lw_value *one, const lw_value *other, size_t count);
// Whether a field reads as exactly these nodes.
bool holds(lw_endpoint side, lw_entity entity, lw_field field, const lw_value *expected, size_t count);

void test_schemas(void);
void test_entities(const char *url);
void test_interest(void);
void test_worlds(void);
void test_prediction(void);
void test_batches(void);
void test_sessions(const char *url);
void test_services(void);
// It keeps a file beside `program`.
void test_public(const char *program);
void test_bridge(void);
void test_mesh(void);
void test_bad_input(void);

#endif
