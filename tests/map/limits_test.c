/* Hostile maps are refused, and the largest honest ones load, within a cap on memory and on processor time. */
#include "tests/map/fixture.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MIB = 1 << 20, TILES = MAP_SIDE_MAX * MAP_SIDE_MAX };

/* Only a sanitizer's runtime defines this. */
extern void __sanitizer_print_stack_trace(void) __attribute__((weak)); // NOLINT: the name is the runtime's.

/* Each test has its own process, which dies past the cap. Processor time does not depend on how busy the machine is.
 * A sanitizer is slower, and reserves terabytes of addresses, so there the memory goes uncapped. */
static void cap(rlim_t mebibytes, rlim_t seconds) {
    bool sanitized = __sanitizer_print_stack_trace;
    seconds *= sanitized ? 10 : 1;
    ck_assert(!setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds}));
    if (!sanitized) ck_assert(!setrlimit(RLIMIT_AS, &(struct rlimit){mebibytes * MIB, mebibytes * MIB}));
}

/* Saves a file whose middle is `count` copies of a text. */
static const char *save_many(const char *name, const char *start, const char *middle, size_t count, const char *end) {
    char *many = repeated(middle, count);
    save(name, "%s%s%s", start, many, end);
    free(many);
    return name;
}

static void save_packed(const char *start, const void *bytes, size_t size, const char *compression) {
    char *data = packed(bytes, size, compression);
    save(compression, "%s<layer name='collision'><data encoding='base64' compression='%s'>%s</data></layer></map>",
         start, compression, data);
    free(data);
}

START_TEST(a_decompression_bomb_is_refused) {
    const char *compressions[] = {"zlib", "gzip", "zstd"};
    size_t size = (size_t)80 * MIB;
    uint8_t *zeros = NEW_ARRAY(uint8_t, size);
    for (size_t i = 0; i < COUNT_OF(compressions); i++) save_packed(TMX(8, 8), zeros, size, compressions[i]);
    free(zeros);
    cap(64, 4);
    for (size_t i = 0; i < COUNT_OF(compressions); i++) expect_refusal(compressions[i], "holds more than the 64 tiles");
}
END_TEST

START_TEST(an_entity_bomb_or_an_outside_entity_is_refused) {
    cap(64, 2);
    struct buffer entities = {0};
    for (int i = 1; i < 40; i++) buffer_printf(&entities, "<!ENTITY e%d '&e%d;&e%d;'>", i, i - 1, i - 1);
    expect_refusal(save("a.tmx", "<!DOCTYPE map [<!ENTITY e0 'x'>%s]><map class='&e39;'/>", (char *)entities.data),
                   "may not declare XML entities");
    expect_refusal(save("b.tmx", "<!DOCTYPE map [<!ENTITY e SYSTEM 'a.tmx'>]><map>&e;</map>"),
                   "may not declare XML entities");
    buffer_free(&entities);
}
END_TEST

START_TEST(an_absurd_size_is_refused) {
    cap(64, 2);
    expect_refusal(save("a", TMX(4097, 1) "</map>"), "\"width\" must be a whole number from 1 to 4096, not 4097");
    expect_refusal(save("a", TMX(1, 4294967297) "</map>"), "\"height\" must be");
    expect_refusal(save("a", TMJ(1e300, -1) "'layers':[]}"), "\"width\" must be");
    expect_refusal(save("a", TMX(1, 1) "<layer><data><chunk width='65536' height='65536'/></data></layer></map>"),
                   "\"width\" must be");
    expect_refusal(save_many("a", TMX(4096, 4096), "<layer/>", 17, "</map>"),
                   "the layers hold more than 268435456 tiles");
    expect_refusal(save("a", TMX(1, 1) "<tileset firstgid='200000000'><tile "
                                       "id='0'><objectgroup><object/></objectgroup></tile></tileset></map>"),
                   "only tiles below 16777216");
    ck_assert(!truncate("a", (off_t)513 * MIB));
    expect_refusal("a", "at most 512 MiB");
}
END_TEST

START_TEST(deep_nesting_is_refused) {
    cap(64, 2);
    expect_refusal(save_many("a.tmx", TMX(1, 1), "<group>", 200000, ""), "nested more than 100 deep");
    expect_refusal(save_many("a.tmx", TMX(1, 1), "<unknown>", 200000, ""), "nested more than 100 deep");
    expect_refusal(save_many("a.tmj", TMJ(1, 1), "'layers':[{", 200000, ""), "nested more than 100 deep");
}
END_TEST

START_TEST(files_that_name_each_other_in_a_loop_are_refused) {
    cap(64, 2);
    save("self.tx", "<template><object template='self.tx'/></template>");
    save("self.tsx", "<tileset source='self.tsx'/>");
    save("mixed.tx", "<template><tileset firstgid='1' source='mixed.tx'/><object/></template>");
    const char *placing = TMX(1, 1) "<objectgroup><object template='%s'/></objectgroup></map>";
    expect_refusal(save("a.tmx", placing, "self.tx"), "self.tx:1: a template may not be built on a template");
    expect_refusal(save("a.tmx", placing, "mixed.tx"), "is \"template\", not \"tileset\"");
    expect_refusal(save("a.tmx", placing, "a.tmx"), "is \"map\", not \"template\"");
    expect_refusal(save("a.tmx", TMX(1, 1) "<tileset firstgid='1' source='self.tsx'/></map>"),
                   "may not name another tileset");
}
END_TEST

START_TEST(a_pipe_a_device_or_a_folder_is_refused_without_waiting) {
    cap(64, 2);
    enter_scratch_folder();
    int terminal = posix_openpt(O_RDWR | O_NOCTTY); /* A device of our own, which nobody ever writes to. */
    ck_assert(terminal >= 0 && !unlockpt(terminal) && !mkfifo("pipe.tsx", 0600));
    const char *sources[] = {"pipe.tsx", ptsname(terminal), "."};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        expect_refusal(save("a.tmx", TMX(1, 1) "<tileset firstgid='1' source='%s'/></map>", sources[i]),
                       "it is not a regular file");
        expect_refusal(sources[i], "it is not a regular file");
    }
    close(terminal);
}
END_TEST

START_TEST(a_small_file_cannot_multiply_into_much_work) {
    cap(512, 10);
    expect_refusal(save_many("a.tmj", TMJ(1, 1) "'layers':[", "{},", 1400000, "{}]}"), "more than 4000000 values");
    save_many("long.tx", "<template><object name='", "name", 250000, "'/></template>");
    expect_refusal(
        save_many("a.tmx", TMX(1, 1) "<objectgroup>", "<object template='long.tx'/>", 10000, "</objectgroup></map>"),
        "more than 4000000 values");
    expect_refusal(save_many("a.tmx", TMX(4096, 4096) "<objectgroup name='collision'>",
                             "<object width='1e6' height='1e6'/>", 10000, "</objectgroup></map>"),
                   "the collision shapes span more than");
    expect_refusal(
        save("a.tmx", TMX(1, 1) "<properties><property name='never_blocks' value='1-9999999'/></properties></map>"),
        "more than 4000000 values");
    expect_refusal(save("a.tmj", TMJ(1, 1) "'layers':[{'type':'tilelayer','data':[1]},{'type':'tilelayer','data':0}]}"),
                   "\"data\" must be");
}
END_TEST

static void expect_largest(const char *path) {
    struct map *map = loaded(path);
    ck_assert_uint_eq(map->blocked_count, TILES / 8);
    ck_assert(map_connects(map, (struct tile){1, 0}, (struct tile){7, MAP_SIDE_MAX - 1}));
    ck_assert(!map_connects(map, (struct tile){1, 0}, (struct tile){MAP_SIDE_MAX - 1, 0}));
    map_free(map);
}

START_TEST(the_largest_map_loads_in_every_form) {
    cap(320, 15);
    expect_largest(save_many("a.tmx", TMX(4096, 4096) "<layer name='collision'><data encoding='csv'>",
                             "1,0,0,0,0,0,0,0,", TILES / 8 - 1, "1,0,0,0,0,0,0,0</data></layer></map>"));
    expect_largest(save_many("a.tmj", TMJ(4096, 4096) "'layers':[{'type':'tilelayer','name':'collision','data':[",
                             "1,0,0,0,0,0,0,0,", TILES / 8 - 1, "1,0,0,0,0,0,0,0]}]}"));
    uint8_t *bytes = NEW_ARRAY(uint8_t, TILES * sizeof(uint32_t));
    for (size_t tile = 0; tile < TILES; tile += 8) bytes[tile * sizeof(uint32_t)] = 1;
    save_packed(TMX(4096, 4096), bytes, TILES * sizeof(uint32_t), "zlib");
    save_packed(TMX(4096, 4096), bytes, TILES * sizeof(uint32_t), "zstd");
    free(bytes);
    expect_largest("zlib");
    expect_largest("zstd");
}
END_TEST

START_TEST(a_hundred_thousand_objects_and_chunks_load) {
    cap(512, 10);
    save("wolf.tx", "<template><object type='monster'><properties><property name='kind' "
                    "value='wolf'/></properties></object></template>");
    char *chunks = repeated("<chunk width='2' height='1'>0,1</chunk>", 100000),
         *objects = repeated("<object template='wolf.tx' x='1' y='1'/>", 100000);
    struct map *map = loaded(save(
        "a.tmx", TMX(4096, 4096) "<layer name='collision'><data>%s</data></layer><objectgroup>%s</objectgroup></map>",
        chunks, objects));
    ck_assert_uint_eq(map->object_count, 100000);
    ck_assert_uint_eq(map->blocked_count, 1);
    map_free(map);
    free(chunks);
    free(objects);
}
END_TEST

SUITE("map limits", a_decompression_bomb_is_refused, an_entity_bomb_or_an_outside_entity_is_refused,
      an_absurd_size_is_refused, deep_nesting_is_refused, files_that_name_each_other_in_a_loop_are_refused,
      a_pipe_a_device_or_a_folder_is_refused_without_waiting, a_small_file_cannot_multiply_into_much_work,
      the_largest_map_loads_in_every_form, a_hundred_thousand_objects_and_chunks_load)
