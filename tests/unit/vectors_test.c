/* The C client passes proto/vectors.json, however the bytes are split. */
#include "tests/support/suite.h"

#include "common/base.h"
#include "proto/client/conversation.h"
#include "proto/client/owned.h"

#include <inttypes.h>
#include <jansson.h>
#include <sodium.h>

static json_t *fields_of(const ProtobufCMessage *message);

static json_t *value_of(ProtobufCType type, const void *value) {
    switch (type) {
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64: return *(uint64_t *)value ? json_sprintf("%" PRIu64, *(uint64_t *)value) : NULL;
    case PROTOBUF_C_TYPE_STRING: return **(char **)value ? json_string(*(char **)value) : NULL;
    case PROTOBUF_C_TYPE_BOOL: return *(protobuf_c_boolean *)value ? json_true() : NULL;
    case PROTOBUF_C_TYPE_MESSAGE: return *(void **)value ? fields_of(*(void **)value) : NULL;
    case PROTOBUF_C_TYPE_BYTES: {
        const ProtobufCBinaryData *bytes = value;
        return bytes->len ? json_stringn((char *)bytes->data, bytes->len) : NULL;
    }
    default: return *(uint32_t *)value ? json_integer(*(uint32_t *)value) : NULL;
    }
}

static json_t *list_of(const ProtobufCFieldDescriptor *field, const char *message) {
    size_t count = *(size_t *)(message + field->quantifier_offset);
    const void *items = *(void **)(message + field->offset);
    json_t *list = count ? json_array() : NULL;
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, field->type == PROTOBUF_C_TYPE_MESSAGE ? fields_of(((ProtobufCMessage **)items)[i])
                                                                           : json_integer(((uint32_t *)items)[i]));
    return list;
}

static json_t *fields_of(const ProtobufCMessage *message) {
    json_t *fields = json_object();
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        json_t *value = field->label == PROTOBUF_C_LABEL_REPEATED
                            ? list_of(field, (const char *)message)
                            : value_of(field->type, (const char *)message + field->offset);
        if (value) json_object_set_new(fields, field->name, value);
    }
    return fields;
}

static void assert_same(json_t *found, const json_t *frame, const char *member) {
    if (!json_equal(found, json_object_get(frame, member)))
        ck_abort_msg("%s is %s after %s", member, json_dumps(found, JSON_ENCODE_ANY), json_dumps(frame, 0));
    json_decref(found);
}

static struct buffer bytes_in(const json_t *frame) {
    const char *hex = json_string_value(json_object_get(frame, "hex"));
    struct buffer bytes = {0};
    ck_assert(
        !sodium_hex2bin(buffer_reserve(&bytes, strlen(hex)), strlen(hex), hex, strlen(hex), NULL, &bytes.size, NULL));
    return bytes;
}

static json_t *load_vectors(void) {
    return must(json_load_file(SOURCE_DIR "/proto/vectors.json", 0, NULL));
}

START_TEST(requests_have_the_bytes_given) {
    json_t *vectors = load_vectors(), *request;
    size_t index;
    json_array_foreach (json_object_get(vectors, "requests"), index, request) {
        struct buffer bytes = bytes_in(request), again = {0};
        struct frame frame = {0};
        ck_assert_int_eq(frame_take(&(struct span){bytes.data, bytes.size}, LOGIN_MAX, &frame), FRAME_WHOLE);
        ProtobufCMessage *message =
            must(protobuf_c_message_unpack(gh_message_type(frame.id), NULL, frame.size, frame.body));
        assert_same(json_string(message->descriptor->short_name), request, "type");
        assert_same(json_integer(frame.seq), request, "seq");
        assert_same(fields_of(message), request, "fields");
        frame_append_message(&again, gh_message_id(message->descriptor), frame.seq, message);
        ck_assert(again.size == bytes.size && memcmp(again.data, bytes.data, bytes.size) == 0);
        message_free(message);
        buffer_free(&bytes);
        buffer_free(&again);
    }
    ck_assert_uint_gt(index, 0);
    json_decref(vectors);
}
END_TEST

struct heard {
    json_t *type, *fields, *changes;
    uint32_t tick;
    uint64_t taken;
};

static void on_event(void *context, const struct gh_event *event) {
    static const char *const changes[] = {
        [GH_APPEARED] = "appeared", [GH_MOVED] = "moved", [GH_CHANGED] = "changed", [GH_VANISHED] = "vanished"};
    struct heard *heard = context;
    if (event->entity)
        json_array_append_new(heard->changes,
                              json_pack("[so]", changes[event->kind], json_sprintf("%" PRIu64, event->entity->uid)));
    if (event->kind == GH_TICK) heard->tick = event->tick;
    if (event->kind == GH_TICK) heard->taken = event->request;
    if (!event->message) return;
    heard->type = json_string(event->message->descriptor->short_name);
    json_decref(heard->fields);
    heard->fields = fields_of(event->message);
}

static json_t *view_of(const struct view *view) {
    json_t *rows = json_array();
    for (size_t i = 0; i < view->count; i++) {
        const struct gh_entity *entity = view->slots[i].entity;
        json_array_append_new(
            rows, json_pack("[oiis]", json_sprintf("%" PRIu64, entity->uid), entity->x, entity->y, entity->look->name));
    }
    return rows;
}

static void play(struct conversation *talk, const json_t *frames, size_t cut) {
    struct heard *heard = talk->context;
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const json_t *frame = json_array_get(frames, i), *fields = json_object_get(frame, "fields");
        struct buffer bytes = bytes_in(frame);
        *heard = (struct heard){json_null(), json_object(), json_array()};
        for (size_t at = 0; at < bytes.size; at += cut)
            conversation_receive(talk, bytes.data + at, MIN(cut, bytes.size - at));
        buffer_free(&bytes);
        ck_assert_uint_eq(heard->tick, json_integer_value(json_object_get(fields, "number")));
        if (json_object_get(fields, "ack"))
            ck_assert_uint_eq(heard->taken, json_integer_value(json_object_get(fields, "ack")));
        if (talk->ticks == GH_SKIM_TICKS) {
            ck_assert_uint_eq(talk->view.count, 0);
            json_decref(json_pack("[ooo]", heard->type, heard->fields, heard->changes));
            continue;
        }
        assert_same(heard->type, frame, "type");
        assert_same(heard->fields, frame, "fields");
        assert_same(heard->changes, frame, "changes");
        assert_same(view_of(&talk->view), frame, "view");
    }
}

static void play_cases(enum gh_ticks ticks) {
    static const size_t cuts[] = {1, 2, 5, 12, 13, 4096};
    json_t *vectors = load_vectors(), *each;
    size_t index;
    json_array_foreach (json_object_get(vectors, "cases"), index, each) {
        for (size_t i = 0; i < COUNT_OF(cuts); i++) {
            struct heard heard;
            struct conversation talk;
            conversation_init(&talk, &(struct gh_client_options){.login = &(Gh__Login)GH__LOGIN__INIT,
                                                                 .ticks = ticks,
                                                                 .context = &heard,
                                                                 .on_event = on_event});
            conversation_begin(&talk);
            play(&talk, json_object_get(vectors, "opening"), cuts[i]);
            play(&talk, json_object_get(each, "frames"), cuts[i]);
            conversation_free(&talk);
        }
    }
    ck_assert_uint_gt(index, 0);
    json_decref(vectors);
}

START_TEST(frames_mean_what_is_given_and_leave_the_view_given) {
    play_cases(GH_KEEP_VIEW);
}
END_TEST

START_TEST(a_skimmed_tick_has_the_same_number_and_ack) {
    play_cases(GH_SKIM_TICKS);
}
END_TEST

SUITE("vectors", requests_have_the_bytes_given, frames_mean_what_is_given_and_leave_the_view_given,
      a_skimmed_tick_has_the_same_number_and_ack)
