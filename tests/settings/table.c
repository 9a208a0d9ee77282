/* Prints common/settings.def as the Markdown table of docs/settings.md. */
#include "common/settings.h"

#include <string.h>

static void print_cell(const char *text) {
    for (; *text; text++) printf(strchr("|*<", *text) ? "\\%c" : "%c", *text);
    fputs(" | ", stdout);
}

static void print_row(const char *name, unsigned users, const char *values, const char *fallback, const char *help) {
    static const char *const user_names[] = {"gateway", "login", "world", "up", "commands", "admin"};
    const char *separator = "";
    fputs("| `", stdout);
    for (; *name; name++) putchar(*name == '_' ? '-' : *name);
    fputs("` | ", stdout);
    print_cell(help);
    print_cell(values);
    int size = (int)strcspn(fallback, "|");
    printf(size ? "`%.*s` | " : "%.*s| ", size, fallback);
    bool is_group = users == FOR_ALL || users == FOR_SERVERS;
    if (is_group) fputs(users == FOR_ALL ? "all" : "servers", stdout);
    for (size_t i = 0; !is_group && i < COUNT_OF(user_names); i++) {
        if (!(users >> i & 1)) continue;
        printf("%s%s", separator, user_names[i]);
        separator = ", ";
    }
    puts(" |");
}

int main(void) {
    puts("\n| Setting | Meaning | Values | Default | Used by |\n|---|---|---|---|---|");
#define TEXT(name, users, fallback, help) print_row(#name, users, "text", fallback, help);
#define SECRET(name, users, help) print_row(#name, users, "a secret", "", help);
#define CHOICE(name, users, choices, help) print_row(#name, users, choices, choices, help);
#define SWITCH(name, users, fallback, help) print_row(#name, users, "yes|no", (fallback) ? "yes" : "no", help);
#define NUMBER(name, users, fallback, least, most, help) print_row(#name, users, #least " to " #most, #fallback, help);
#include "common/settings.def"
    return 0;
}
