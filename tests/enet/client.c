// A Lanewire client made of libenet, docs/wire-enet.md and docs/wire.md, and nothing else.
//
// It joins the echo server at an enet:// URL, has a reliable and an unreliable message sent back, and closes.
#include <enet/enet.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CONTROL_STREAM = 0, RELIABLE_STREAM = 2, CLOSE = 64, DATAGRAMS = 66, LINK_CONTROL = 67, CHANNELS = 68 };
enum { HELLO = 1, WELCOME = 2, READY = 3, CONFIRM = 4, MESSAGE = 16, UNRELIABLE = 17 };
enum { PING = 1, REPORT = 2, CONFIRMED = 1, CREDIT = 98304, PIECE = 1100, PATIENCE_MS = 60000 };

// Twice the first credit, so that it crosses only if both sides grant more.
enum { MESSAGE_SIZE = 2 * CREDIT };

typedef struct {
    uint8_t bytes[MESSAGE_SIZE + 1024];
    size_t size;
} Buffer;

typedef struct {
    uint64_t tag;
    const uint8_t *body;
    size_t size;
} Frame;

static ENetHost *host;
static ENetPeer *peer;
static int connected, confirmed, datagram_came_back;
static uint64_t sent, limit = CREDIT, received;
static Buffer control, reliable;

static void require(int holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "expected %s\n", what);
    exit(1);
}

static void put(Buffer *to, const void *bytes, size_t size) {
    require(size <= sizeof to->bytes - to->size, "a stream to fit its buffer");
    memcpy(to->bytes + to->size, bytes, size);
    to->size += size;
}

static size_t write_var(uint8_t *to, uint64_t value) {
    size_t size = 0;
    for (; value > 127; value >>= 7) to[size++] = (uint8_t)(value | 128);
    to[size++] = (uint8_t)value;
    return size;
}

static int read_var(const uint8_t **at, const uint8_t *end, uint64_t *value) {
    *value = 0;
    for (int shift = 0; *at < end && shift < 64; shift += 7) {
        *value |= (uint64_t)(**at & 127) << shift;
        if (*(*at)++ < 128) return 1;
    }
    return 0;
}

static void write_big(uint8_t *to, uint64_t value, size_t size) {
    for (; size > 0; value >>= 8) to[--size] = (uint8_t)value;
}

static uint64_t read_big(const uint8_t *from) {
    uint64_t value = 0;
    for (int i = 0; i < 8; i++) value = value << 8 | from[i];
    return value;
}

// Finds the first whole frame with this tag.
static int find_frame(const uint8_t *at, size_t size, uint8_t tag, Frame *frame) {
    for (const uint8_t *end = at + size; at < end; at += frame->size) {
        uint64_t length;
        frame->tag = *at++;
        if (!read_var(&at, end, &length) || length > (uint64_t)(end - at)) return 0;
        frame->body = at;
        frame->size = (size_t)length;
        if (frame->tag == tag) return 1;
    }
    return 0;
}

static void send_packet(uint8_t channel, const void *bytes, size_t size) {
    enet_uint32 flags = channel < DATAGRAMS ? ENET_PACKET_FLAG_RELIABLE : ENET_PACKET_FLAG_UNSEQUENCED;
    require(enet_peer_send(peer, channel, enet_packet_create(bytes, size, flags)) == 0, "ENet to take a packet");
}

// Channel 2, which is the lane `unreliable`, the message's number, and the message.
static uint8_t datagram[] = {UNRELIABLE, 7, 2, 0, 'h', 'e', 'l', 'l', 'o'};

static void take_packet(uint8_t channel, const uint8_t *bytes, size_t size) {
    Frame frame;
    if (channel < CLOSE) received += size;
    if (channel == CONTROL_STREAM) put(&control, bytes, size);
    if (channel == RELIABLE_STREAM) put(&reliable, bytes, size);
    if (channel == DATAGRAMS && find_frame(bytes, size, UNRELIABLE, &frame)) {
        require(frame.size == 7 && frame.body[0] == 2 && !memcmp(frame.body + 2, "hello", 5), "the same datagram");
        datagram_came_back = 1;
    }
    if (channel == LINK_CONTROL && size >= 9 && bytes[0] == PING) {
        uint8_t report[25] = {REPORT};
        memcpy(report + 1, bytes + 1, 8);
        write_big(report + 9, host->totalReceivedPackets, 8);
        write_big(report + 17, received + CREDIT, 8);
        send_packet(LINK_CONTROL, report, sizeof report);
    }
    if (channel == LINK_CONTROL && size >= 25 && bytes[0] == REPORT && read_big(bytes + 17) > limit) {
        limit = read_big(bytes + 17);
    }
}

// Handles one event, or waits a little for it.
static void step(const char *awaited) {
    ENetEvent event;
    require(enet_time_get() < PATIENCE_MS && enet_host_service(host, &event, 20) >= 0, awaited);
    if (event.type == ENET_EVENT_TYPE_CONNECT) connected = 1;
    if (event.type == ENET_EVENT_TYPE_DISCONNECT) {
        require(event.data == CONFIRMED, "no disconnect but the one that confirms a close");
        confirmed = 1;
    }
    if (event.type == ENET_EVENT_TYPE_RECEIVE) {
        take_packet(event.channelID, event.packet->data, event.packet->dataLength);
        enet_packet_destroy(event.packet);
    }
}

static void send_stream(uint8_t stream, const uint8_t *bytes, size_t size) {
    for (size_t piece; size > 0; bytes += piece, size -= piece) {
        static const uint8_t ping[9] = {PING, 1};
        piece = size < PIECE ? size : PIECE;
        for (enet_uint32 ask_at = 0; sent + piece > limit; step("more credit")) {
            if (enet_time_get() < ask_at) continue;
            send_packet(LINK_CONTROL, ping, sizeof ping);
            ask_at = enet_time_get() + 100;
        }
        send_packet(stream, bytes, piece);
        sent += piece;
    }
}

static void send_frame(uint8_t stream, uint8_t tag, const uint8_t *body, size_t size) {
    uint8_t header[11] = {tag};
    send_stream(stream, header, 1 + write_var(header + 1, size));
    send_stream(stream, body, size);
}

static void dial(const char *url, int compress) {
    char name[256];
    ENetAddress address;
    require(sscanf(url, "enet://%255[^:]:%hu", name, &address.port) == 2, "a URL like enet://host:port");
    require(enet_initialize() == 0 && enet_address_set_host(&address, name) == 0, "the host's address");
    enet_time_set(0);
    host = enet_host_create(NULL, 1, CHANNELS, 0, 0);
    require(host && (!compress || enet_host_compress_with_range_coder(host) == 0), "an ENet host");
    peer = enet_host_connect(host, &address, CHANNELS, 0x4c4e5731);
    while (!connected) step("the connection");
}

static void join(void) {
    // Versions 1 to 1, and no capabilities, join data, path, ticket, token or progress.
    static const uint8_t hello[] = {'L', 'N', 'W', 'R', 1, 1, 0, 0, 0, 0, 0, 0};
    Frame welcome;
    send_frame(CONTROL_STREAM, HELLO, hello, sizeof hello);
    while (!find_frame(control.bytes, control.size, WELCOME, &welcome)) step("WELCOME");
    require(welcome.size > 2 && welcome.body[0] == 1 && welcome.body[2] != 0, "version 1 and a peer id");
    send_frame(CONTROL_STREAM, READY, NULL, 0);
}

static void exchange_messages(void) {
    static uint8_t message[MESSAGE_SIZE];
    uint8_t confirm[11] = {1};
    Frame echo;
    for (size_t i = 0; i < sizeof message; i++) message[i] = (uint8_t)("north "[i % 6] + i / 4096);
    send_frame(RELIABLE_STREAM, MESSAGE, message, sizeof message);
    while (!find_frame(reliable.bytes, reliable.size, MESSAGE, &echo)) step("the reliable message");
    require(echo.size == sizeof message && !memcmp(echo.body, message, echo.size), "the same message");
    send_frame(CONTROL_STREAM, CONFIRM, confirm, 1 + write_var(confirm + 1, reliable.size));

    for (enet_uint32 send_at = 0; !datagram_came_back; step("the unreliable message")) {
        if (enet_time_get() < send_at) continue;
        datagram[3]++;
        send_packet(DATAGRAMS, datagram, sizeof datagram);
        send_at = enet_time_get() + 500;
    }
}

static void leave(void) {
    uint8_t record[18] = {0};
    write_big(record, sent, 8);
    write_big(record + 12, 4, 2);
    memcpy(record + 14, "done", 4);
    send_packet(CLOSE, record, sizeof record);
    while (!confirmed) step("the close to be confirmed");
}

int main(int argc, char **argv) {
    require(argc == 2, "one argument, the join URL");
    int compress = strstr(argv[1], "compress=range") != NULL;
    dial(argv[1], compress);
    join();
    exchange_messages();
    leave();
    printf("%s: %d bytes came back in %u on the wire\n", argv[1], MESSAGE_SIZE, host->totalReceivedData);
    require((host->totalReceivedData < MESSAGE_SIZE / 2) == compress, "compression just where the URL has it");
    enet_host_destroy(host);
    return 0;
}
