// Building a schema at run time, and looking into one.

#include "support.h"

#define MEMBER(...) OK(lw_builder_member(builder, &(lw_member_def){.size = sizeof(lw_member_def), __VA_ARGS__}))
#define ENTITY(...) OK(lw_builder_entity_type(builder, &(lw_entity_def){.size = sizeof(lw_entity_def), __VA_ARGS__}))
#define RPC(...) OK(lw_builder_rpc(builder, &(lw_rpc_def){.size = sizeof(lw_rpc_def), __VA_ARGS__}))

static lw_schema build_world(void) {
    lw_builder builder;
    lw_type item, order, bag, scores, bonus;
    OK(lw_builder_create("world", &builder));
    MEMBER(.name = "label", .value_type = LW_KIND_STRING);
    MEMBER(.name = "count", .value_type = LW_KIND_U32);
    OK(lw_builder_named_type(builder, LW_KIND_STRUCT, "Item", &item));
    MEMBER(.name = "Wait");
    MEMBER(.name = "Go", .value_type = LW_KIND_I32);
    OK(lw_builder_named_type(builder, LW_KIND_ENUM, "Order", &order));
    OK(lw_builder_container(builder, LW_KIND_LIST, 0, item, &bag));
    OK(lw_builder_container(builder, LW_KIND_MAP, LW_KIND_STRING, LW_KIND_I32, &scores));
    OK(lw_builder_container(builder, LW_KIND_OPTIONAL, 0, LW_KIND_I32, &bonus));

    MEMBER(.name = "health", .value_type = LW_KIND_U8, .default_value = &WORD(U8, 100), .default_count = 1);
    MEMBER(.name = "position", .value_type = LW_KIND_VEC3, .min = -64, .max = 64, .step = 0.5,
           .flags = LW_FIELD_SPATIAL);
    MEMBER(.name = "facing", .value_type = LW_KIND_QUAT, .bits = 12);
    MEMBER(.name = "emote", .value_type = LW_KIND_STRING, .max_length = 16,
           .flags = LW_FIELD_HAS_MAX, .writer = LW_WRITER_OWNER);
    MEMBER(.name = "ammo", .value_type = LW_KIND_U16, .to = LW_AUDIENCE_OWNER);
    MEMBER(.name = "bag", .value_type = bag, .max_length = 4, .flags = LW_FIELD_HAS_MAX);
    MEMBER(.name = "scores", .value_type = scores, .max_length = 4, .flags = LW_FIELD_HAS_MAX);
    MEMBER(.name = "bonus", .value_type = bonus);
    MEMBER(.name = "order", .value_type = order);
    ENTITY(.name = "Hero", .priority = 5, .owner_leaves = LW_OWNER_LEAVES_KEEP,
           .parent_despawns = LW_PARENT_DESPAWNS_DETACH);
    const char *names[] = {"flag",  "uint8",  "uint16",  "uint32", "uint64", "int8", "int16", "int32",  "int64",
                           "single", "precise", "flat", "solid",  "turn",   "text", "blob",  "target", "player"};
    for (lw_kind kind = LW_KIND_BOOL; kind <= LW_KIND_PEER; kind++) MEMBER(.name = names[kind - 1], .value_type = kind);
    ENTITY(.name = "Plain");

    MEMBER(.name = "a", .value_type = LW_KIND_I32);
    MEMBER(.name = "b", .value_type = LW_KIND_I32, .default_value = &WORD(I32, 10), .default_count = 1);
    MEMBER(.value_type = LW_KIND_I64, .flags = LW_FIELD_RESULT);
    RPC(.name = "add", .timeout_ms = 30000);
    MEMBER(.value_type = LW_KIND_STRING, .flags = LW_FIELD_RESULT);
    RPC(.name = "ask", .to = LW_TO_PEER);
    RPC(.name = "boom", .to = LW_TO_ALL, .on = "Hero", .delivery = LW_DELIVERY_UNRELIABLE);
    MEMBER(.name = "direction", .value_type = LW_KIND_VEC3);
    RPC(.name = "fire", .on = "Hero", .rate_calls = 10, .rate_period_ms = 1000);
    OK(lw_builder_lane(builder, &(lw_lane_def){sizeof(lw_lane_def), "chat", LW_DELIVERY_RELIABLE, -2, 3, 1}));

    lw_schema schema;
    OK(lw_builder_build(builder, &schema));
    OK(lw_destroy(builder));
    return schema;
}

static void check_same_type(const lw_schema schemas[2], lw_type one, lw_type other) {
    lw_type_info a = {.size = sizeof a}, b = a;
    OK(lw_schema_type(schemas[0], one, &a));
    OK(lw_schema_type(schemas[1], other, &b));
    CHECK(!strcmp(a.name, b.name) && a.kind == b.kind && a.key == b.key && a.members == b.members);
    if (a.element) check_same_type(schemas, a.element, b.element);
    for (uint32_t index = 0; index < a.members; index++) {
        lw_member_def x = {.size = sizeof x}, y = x;
        OK(lw_schema_member(schemas[0], one, index, &x));
        OK(lw_schema_member(schemas[1], other, index, &y));
        CHECK(!strcmp(x.name, y.name) && x.flags == y.flags && x.to == y.to && x.writer == y.writer);
        CHECK(x.bits == y.bits && x.max_length == y.max_length);
        CHECK(x.min == y.min && x.max == y.max && x.step == y.step && x.default_count == y.default_count);
        CHECK(same_nodes(x.default_value, y.default_value, x.default_count));
        check_same_type(schemas, x.value_type, y.value_type);
    }
}

static void a_built_schema_equals_its_file(const lw_schema schemas[2]) {
    for (lw_item item = HERO; item <= PLAIN; item++) {
        lw_entity_def a = {.size = sizeof a}, b = a;
        OK(lw_schema_entity_type(schemas[0], item, &a));
        OK(lw_schema_entity_type(schemas[1], item, &b));
        CHECK(a.interest == b.interest && a.priority == b.priority && a.owner_leaves == b.owner_leaves);
        CHECK(a.parent_despawns == (item == HERO) && b.parent_despawns == a.parent_despawns);
        check_same_type(schemas, a.members, b.members);
    }
    for (lw_item item = ADD; item <= FIRE; item++) {
        lw_rpc_def a = {.size = sizeof a}, b = a;
        OK(lw_schema_rpc(schemas[0], item, &a));
        OK(lw_schema_rpc(schemas[1], item, &b));
        CHECK(a.to == b.to && !a.on == !b.on && a.delivery == b.delivery && a.caller == b.caller);
        CHECK(a.rate_calls == b.rate_calls && a.rate_period_ms == b.rate_period_ms && a.timeout_ms == b.timeout_ms);
        check_same_type(schemas, a.members, b.members);
    }
}

static void a_schema_describes_itself(lw_schema schema) {
    lw_schema_info info = {.size = sizeof info};
    OK(lw_schema_describe(schema, &info));
    CHECK(!strcmp(info.name, "world") && info.entity_types == 2 && info.rpcs == 4 && info.lanes == 4);
    lw_item item;
    CHECK(lw_find_entity_type(schema, "Plain", &item) == LW_OK && item == PLAIN);
    CHECK(lw_find_rpc(schema, "fire", &item) == LW_OK && item == FIRE);
    CHECK(lw_find_lane(schema, "chat", &item) == LW_OK && item == CHAT);
    CHECK(lw_find_field(schema, "Plain", "blob", &item) == LW_OK && item == PLAIN_FIELD(LW_KIND_BYTES));

    lw_lane_def lane = {.size = sizeof lane};
    CHECK(lw_schema_lane(schema, CHAT, &lane) == LW_OK && lane.priority == -2 && lane.weight == 3);
    CHECK(lane.compress == 1);
    CHECK(lw_schema_lane(schema, LW_LANE_SEQUENCED, &lane) == LW_OK && lane.delivery == LW_DELIVERY_SEQUENCED);
    lw_rpc_def rpc = {.size = sizeof rpc};
    CHECK(lw_schema_rpc(schema, FIRE, &rpc) == LW_OK && !strcmp(rpc.on, "Hero") && rpc.rate_calls == 10);
    lw_entity_def hero = {.size = sizeof hero};
    CHECK(lw_schema_entity_type(schema, HERO, &hero) == LW_OK && hero.priority == 5 && hero.owner_leaves);
    lw_member_def field = {.size = sizeof field};
    CHECK(lw_schema_member(schema, hero.members, HEALTH, &field) == LW_OK && field.default_value->data.u64 == 100);
    CHECK(lw_schema_member(schema, hero.members, SCORES, &field) == LW_OK && field.max_length == 4);
    lw_type_info type = {.size = sizeof type};
    OK(lw_schema_type(schema, field.value_type, &type));
    CHECK(type.kind == LW_KIND_MAP && type.key == LW_KIND_STRING && type.element == LW_KIND_I32);
    FAILS(NOT_IN_SCHEMA, "member", lw_schema_member(schema, hero.members, 9, &field));
    FAILS(NOT_IN_SCHEMA, "type", lw_schema_type(schema, 40, &type));
    FAILS(NOT_IN_SCHEMA, "Dragon", lw_find_entity_type(schema, "Dragon", &item));
}

static void a_builder_refuses_what_makes_no_schema(void) {
    lw_builder builder;
    lw_schema schema;
    lw_type type = LW_KIND_U8;
    OK(lw_builder_create("bad", &builder));
    FAILS(ARGUMENT, "not a type", lw_builder_container(builder, LW_KIND_LIST, 0, 999, &type));
    FAILS(ARGUMENT, "a container is", lw_builder_container(builder, LW_KIND_U8, 0, type, &type));
    int depth = 0;
    while (depth < 1000 && lw_builder_container(builder, LW_KIND_LIST, 0, type, &type) == LW_OK) depth++;
    CHECK(depth < 1000 && strstr(lw_last_error(), "nest"));
    MEMBER(.name = "twin", .value_type = LW_KIND_U8);
    FAILS(ARGUMENT, "belongs to nothing", lw_builder_build(builder, &schema));
    MEMBER(.name = "twin", .value_type = LW_KIND_U8);
    ENTITY(.name = "Thing");
    FAILS(SCHEMA, "twin", lw_builder_build(builder, &schema));
    OK(lw_destroy(builder));
    FAILS(SCHEMA, "line 3", lw_schema_from_toml("name = 'x'\n[entity.A]\nb = 'qaut'", &schema));
    FAILS(SCHEMA, "absent.toml", lw_schema_load("absent.toml", &schema));
}

void test_schemas(void) {
    lw_schema schemas[2] = {build_world()};
    OK(lw_schema_load(WORLD, &schemas[1]));
    a_built_schema_equals_its_file(schemas);
    for (int index = 0; index < 2; index++) {
        a_schema_describes_itself(schemas[index]);
        OK(lw_destroy(schemas[index]));
    }
    a_builder_refuses_what_makes_no_schema();
}
