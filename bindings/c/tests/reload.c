// Sessions and loads of the library, a hundred of each, leave no thread or socket. Its arguments are the library
// and the link. With "gns" there are fewer, and the library must stay in memory, since protobuf cannot take it twice.

#define _POSIX_C_SOURCE 200809L
#define NOT_LINKED

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "support.h"

static void *library;

static void (*find(const char *name))(void) {
    void (*function)(void);
    void *symbol = dlsym(library, name);
    CHECK(symbol);
    memcpy(&function, &symbol, sizeof symbol);
    return function;
}

#define LOADED(name) ((__typeof__(&name))find(#name))

static int entries(const char *path) {
    DIR *directory = opendir(path);
    CHECK(directory);
    int count = 0;
    while (readdir(directory)) count++;
    closedir(directory);
    return count;
}

// GameNetworkingSockets opens the process's status, for good, whenever it first finds a lock slow. That may be never.
static bool status_is_open(void) {
    DIR *directory = opendir("/proc/self/fd");
    CHECK(directory);
    char status[64];
    snprintf(status, sizeof status, "/proc/%ld/status", (long)getpid());
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(directory));) {
        char target[64] = {0};
        found = readlinkat(dirfd(directory), entry->d_name, target, sizeof target - 1) > 0 && !strcmp(target, status);
    }
    closedir(directory);
    return found;
}

static const char *scheme;
static char url[64];

// Plays on the port of the first session, which so must have been freed.
static void *play(void *destroy_each) {
    match game;
    const char *text;
    lw_server_options server;
    lw_client_options client;
    OK(LOADED(lw_server_options_init)(&server, sizeof server));
    OK(LOADED(lw_client_options_init)(&client, sizeof client));
    server.allow_insecure = client.allow_insecure = strcmp(scheme, "gns") == 0;
    OK(LOADED(lw_schema_from_toml)("name = 'cycle'", &game.schema));
    OK(LOADED(lw_server_listen)(url, game.schema, &server, &game.server));
    OK(LOADED(lw_server_address)(game.server, 0, &text));
    snprintf(url, sizeof url, "%s://%s", scheme, text);
    OK(LOADED(lw_server_join_url)(game.server, 0, &text));
    OK(LOADED(lw_client_connect)(text, game.schema, &client, &game.client));
    lw_event event = {0};
    for (time_t deadline = time(NULL) + 30; event.kind != LW_EVENT_CONNECTED;) {
        size_t count;
        CHECK(time(NULL) < deadline);
        OK(LOADED(lw_poll)(game.server, &event, sizeof event, 1, &count));
        OK(LOADED(lw_server_tick)(game.server));
        OK(LOADED(lw_wait)(game.client, 500, NULL));
        OK(LOADED(lw_poll)(game.client, &event, sizeof event, 1, &count));
    }
    if (*(bool *)destroy_each) {
        OK(LOADED(lw_destroy)(game.client));
        OK(LOADED(lw_destroy)(game.server));
        OK(LOADED(lw_destroy)(game.schema));
    } else {
        OK(LOADED(lw_destroy_all)());
    }
    return NULL;
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    scheme = argv[2];
    snprintf(url, sizeof url, "%s://127.0.0.1:0", scheme);
    bool stays = strcmp(scheme, "gns") == 0;
    int cycles = stays ? 20 : 200;
    int threads = entries("/proc/self/task"), files = entries("/proc/self/fd");
    for (int cycle = 0; cycle < cycles; cycle++) {
        if (!library) CHECK((library = dlopen(argv[1], RTLD_NOW)));
        // glibc keeps a library mapped while a thread that has used it lives, which would hide what unloading does.
        pthread_t thread;
        bool destroy_each = cycle != cycles * 3 / 4;
        CHECK(pthread_create(&thread, NULL, play, &destroy_each) == 0 && pthread_join(thread, NULL) == 0);
        if (cycle >= cycles / 2) {
            CHECK(dlclose(library) == 0);
            library = dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD);
            CHECK((library != NULL) == stays);
        }
        // GameNetworkingSockets also keeps /dev/urandom open from its first use on.
        int now = entries("/proc/self/fd") - (stays && status_is_open());
        if (stays && cycle == 0 && now == files + 1) files = now;
        CHECK(now == files);
        // The kernel may list a thread for a moment after it has been joined.
        for (time_t deadline = time(NULL) + 10; entries("/proc/self/task") != threads;) CHECK(time(NULL) < deadline);
    }
    return 0;
}
