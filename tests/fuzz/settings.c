/* Any bytes as a settings file give values within their bounds, or a problem that names the file. */
#include "common/redis_address.h"
#include "tests/fuzz/harness.h"

#include <string.h>

/* Such a setting names a file to read, which is not for a fuzzer to choose. */
static bool names_a_file(const uint8_t *data, size_t size) {
    for (size_t i = 0; i + strlen("file") <= size; i++)
        if (strncasecmp((const char *)data + i, "file", strlen("file")) == 0) return true;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct settings settings;
    struct redis_address address;
    struct problem problem = {""};
    if (!size || names_a_file(data, size)) return 0;
    FILE *file = must(fmemopen((void *)data, size, "r"));
    settings_default(&settings);
    if (!settings_read(&settings, file, "fuzz.ini", &problem) && !strstr(problem.text, "fuzz.ini")) abort();
    if (!settings.port || settings.port > UINT16_MAX || !settings.shards || settings.log_format > 1) abort();
    if (redis_address_parse(&address, &settings, &problem) && !address.path && (!*address.host || !address.port))
        abort();
    redis_address_free(&address);
    settings_free(&settings, NULL);
    fclose(file);
    return 0;
}
