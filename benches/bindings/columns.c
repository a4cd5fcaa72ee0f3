// Times writing and reading one field of many entities from C. tools/xtask/src/bench/bindings.rs says what it is
// given and what it prints.

#define _POSIX_C_SOURCE 200809L

#include <inttypes.h>
#include <lanewire.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    float x, y, z;
} vec3;

static void must(lw_result result) {
    if (result != LW_OK) {
        fprintf(stderr, "%s\n", lw_last_error());
        exit(1);
    }
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: columns SCHEMA ENTITIES ROUNDS\n", stderr);
        return 1;
    }
    size_t count = strtoul(argv[2], NULL, 10), rounds = strtoul(argv[3], NULL, 10);
    lw_entity *entities = calloc(count, sizeof *entities);
    vec3 *written = calloc(count, sizeof *written), *read = calloc(count, sizeof *read);
    if (!entities || !written || !read) {
        fputs("out of memory\n", stderr);
        return 1;
    }
    lw_schema schema;
    lw_item mote;
    lw_field position;
    lw_server server;
    must(lw_schema_load(argv[1], &schema));
    must(lw_find_entity_type(schema, "Mote", &mote));
    must(lw_find_field(schema, "Mote", "position", &position));
    must(lw_server_listen(NULL, schema, NULL, &server));
    for (size_t i = 0; i < count; i++) must(lw_server_spawn(server, mote, 0, NULL, 0, NULL, 0, &entities[i]));

    for (size_t round = 1; round <= rounds; round++) {
        for (size_t i = 0; i < count; i++) written[i] = (vec3){(float)i, (float)round, 1};
        must(lw_server_tick(server));
        int64_t start = nanoseconds();
        must(lw_write_column(server, position, LW_KIND_VEC3, entities, count, written, sizeof *written));
        int64_t middle = nanoseconds();
        must(lw_read_column(server, position, LW_KIND_VEC3, entities, count, read, sizeof *read));
        int64_t end = nanoseconds();
        uint64_t sum = 0;
        for (size_t i = 0; i < count; i++) sum += (i + 1) * (uint64_t)(read[i].x + read[i].y + read[i].z);
        printf("%" PRId64 " %" PRId64 " %" PRIu64 "\n", middle - start, end - middle, sum);
    }
    must(lw_destroy_all());
    free(entities);
    free(written);
    free(read);
    return 0;
}
