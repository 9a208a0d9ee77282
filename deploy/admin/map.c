#include "deploy/admin/map.h"

#include "common/mail.h"
#include "deploy/cli/print.h"

#include <inttypes.h>

enum { SURVEY_TIMEOUT_S = 3 };

json_t *map_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    json_int_t world = (json_int_t)letter_number(arguments, "world");
    redisReply *shard = admin_redis(admin, problem, "HGET %sworld:%lld shard", admin->settings->prefix, world);
    json_t *answers = NULL;
    if (shard && !shard->str) fail(problem, "there is no world %lld. `gatehold worlds` lists them", world);
    if (shard && shard->str) {
        json_t *letter = json_pack("{sssIsb}", "command", "survey", "world", world, "walls",
                                   !json_is_true(json_object_get(arguments, "without_walls")));
        answers = admin_ask(admin, shard->str, letter, SURVEY_TIMEOUT_S, problem);
    }
    json_t *survey = json_incref(json_array_get(answers, 0));
    admin_done(shard);
    json_decref(answers);
    return survey;
}

static void mark(char *row, size_t y, const json_t *result, const char *member, char sign) {
    size_t index, scale = letter_number(result, "scale");
    const json_t *entity;
    json_array_foreach (json_object_get(result, member), index, entity) {
        size_t x = (size_t)json_integer_value(json_array_get(entity, 0)) / scale;
        if ((size_t)json_integer_value(json_array_get(entity, 1)) / scale == y && x < strlen(row)) row[x] = sign;
    }
}

void map_print(const json_t *result, FILE *out) {
    const json_t *walls;
    size_t y;
    json_array_foreach (json_object_get(result, "walls"), y, walls) {
        char *row = must(strdup(json_string_value(walls)));
        mark(row, y, result, "others", 'o');
        mark(row, y, result, "players", '@');
        print_line(row, out);
        free(row);
    }
    char *legend = text_format("%s, %" PRIu64 " x %" PRIu64 " tiles. Players (@): %" PRIu64, letter_text(result, "map"),
                               letter_number(result, "width"), letter_number(result, "height"),
                               letter_number(result, "player_count"));
    print_line(legend, out);
    free(legend);
}
