/* Words on a map that look like slips of the hand. Any class or property may be the game's own, so these are only
 * warnings, and a word that the script quotes is taken to be meant. */
#include "common/text.h"
#include "world/game/content/content.h"
#include "world/script/script.h"

#include <ctype.h>

enum { SLIPS_MAX = 50 };

/* One letter is missing, added or wrong, or two have changed places. */
static bool is_one_slip_from(const char *word, const char *meant) {
    for (; *word && tolower((unsigned char)*word) == *meant; meant++) word++;
    if (!*word || !*meant) return strlen(word) + strlen(meant) == 1;
    if (tolower((unsigned char)*word) == meant[1] && tolower((unsigned char)word[1]) == *meant &&
        !strcasecmp(word + 2, meant + 2))
        return true;
    return !strcasecmp(word, meant + 1) || !strcasecmp(word + 1, meant) || !strcasecmp(word + 1, meant + 1);
}

void slips_note(struct content *content, const struct map *map, const struct map_object *object, const char *noun,
                const char *word, const char *meant) {
    if (!is_one_slip_from(word, meant) || json_object_get(content->slips, word) ||
        json_object_size(content->slips) == SLIPS_MAX)
        return;
    json_object_set_nocheck(content->slips, word, json_true());
    if (script_quotes(content->script, word)) return;
    struct buffer printable = {0};
    char *text = text_format("%s:%u: the %s \"%s\" means nothing to the server; did you mean \"%s\"?", map->path,
                             object->line, noun, word, meant);
    text_append_printable(&printable, text);
    free(text);
    LIST_ADD(const char *, &content->warnings, content_keep(content, printable.data));
}
