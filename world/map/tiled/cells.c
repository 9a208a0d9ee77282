/* The encodings of a tile layer. Nothing is ever unpacked beyond the size that the layer declares. */
#include "world/map/tiled/parts.h"

#include <endian.h>
#include <sodium.h>
#include <strings.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { ZLIB_OR_GZIP = MAX_WBITS + 32 };

/* Decoders return how many bytes they made, or one of these. */
static const size_t TOO_MANY = SIZE_MAX, DAMAGED = SIZE_MAX - 1;

const char *cells_take_text(struct reader *reader, const json_t *holder) {
    json_t *data = json_object_get(holder, "data");
    if (!data) return "";
    if (json_is_string(data)) return json_string_value(data);
    size_t place = json_integer_value(data);
    if (json_is_integer(data) && place >= reader->tile_text_taken && place < reader->tile_text.size) {
        const char *text = (const char *)reader->tile_text.data + place;
        reader->tile_text_taken = place + strlen(text) + 1;
        return text;
    }
    refuse(reader, holder, "\"data\" must be text, or a list of whole numbers from 0 to %u", UINT32_MAX);
    return "";
}

static size_t decode_csv(const char *text, uint32_t *gids, size_t count) {
    for (size_t made = 0;;) {
        uint64_t gid = (unsigned char)*text - (unsigned)'0';
        if (gid > 9) {
            if (!*text) return made * sizeof *gids;
            if (*text != ',' && *text != ' ' && *text != '\n' && *text != '\r' && *text != '\t') return DAMAGED;
            text++;
            continue;
        }
        for (unsigned digit = 0; (digit = (unsigned char)*++text - (unsigned)'0') <= 9;) {
            gid = gid * 10 + digit;
            if (gid > UINT32_MAX) return DAMAGED;
        }
        if (*text == '.') { /* A script may save 7 as 7.0. */
            text += 1 + strspn(text + 1, "0");
            if (*text >= '1' && *text <= '9') return DAMAGED;
        }
        if (made == count) return TOO_MANY;
        gids[made++] = (uint32_t)gid;
        text += *text == ',';
    }
}

static size_t unpack_zlib(void *out, size_t room, const void *packed, size_t size) {
    z_stream stream = {.next_in = (void *)packed, .avail_in = size, .next_out = out, .avail_out = room};
    if (inflateInit2(&stream, ZLIB_OR_GZIP) != Z_OK) abort();
    int result = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    if (result == Z_STREAM_END) return stream.total_out;
    return result == Z_BUF_ERROR && !stream.avail_out && stream.avail_in ? TOO_MANY : DAMAGED;
}

static size_t unpack_zstd(void *out, size_t room, const void *packed, size_t size) {
    size_t made = ZSTD_decompress(out, room, packed, size);
    if (!ZSTD_isError(made)) return made;
    return ZSTD_getErrorCode(made) == ZSTD_error_dstSize_tooSmall ? TOO_MANY : DAMAGED;
}

static size_t unpack_plain(void *out, size_t room, const void *packed, size_t size) {
    if (size > room) return TOO_MANY;
    memcpy(out, packed, size);
    return size;
}

static const struct compression {
    const char *name;
    size_t (*unpack)(void *out, size_t room, const void *packed, size_t size);
} compressions[] = {{"", unpack_plain}, {"zlib", unpack_zlib}, {"gzip", unpack_zlib}, {"zstd", unpack_zstd}};

static size_t decode_base64(const char *text, const struct compression *compression, uint32_t *gids, size_t count) {
    size_t length = strlen(text), room = length / 4 * 3 + 3, size = 0, made = DAMAGED;
    uint8_t *packed = must(malloc(room));
    if (!sodium_base642bin(packed, room, text, length, BLANKS, &size, NULL, sodium_base64_VARIANT_ORIGINAL))
        made = compression->unpack(gids, count * sizeof *gids, packed, size);
    free(packed);
    if (BYTE_ORDER != LITTLE_ENDIAN && made == count * sizeof *gids)
        for (size_t i = 0; i < count; i++) gids[i] = le32toh(gids[i]);
    return made;
}

bool cells_decode(struct reader *reader, const json_t *layer, const json_t *holder, const char *text, uint32_t *gids,
                  size_t count) {
    const char *name = text_of(reader, layer, "name");
    const char *encoding = text_of(reader, layer, "encoding"), *packing = text_of(reader, layer, "compression");
    const struct compression *compression = NULL;
    for (size_t i = 0; i < COUNT_OF(compressions); i++)
        if (!strcasecmp(compressions[i].name, packing)) compression = &compressions[i];
    bool is_csv = !*encoding || !strcasecmp(encoding, "csv");
    if (!is_csv && strcasecmp(encoding, "base64") != 0)
        return refuse(reader, layer, "the layer \"%.64s\" has the encoding \"%.20s\", not csv or base64", name,
                      encoding);
    if (!compression)
        return refuse(reader, layer, "the layer \"%.64s\" has the compression \"%.20s\", not zlib, gzip or zstd", name,
                      packing);

    size_t made = is_csv ? decode_csv(text, gids, count) : decode_base64(text, compression, gids, count);
    if (made == DAMAGED && is_csv)
        return refuse(reader, holder, "the tiles of the layer \"%.64s\" must be whole numbers, with commas between",
                      name);
    if (made == DAMAGED)
        return refuse(reader, holder, "the layer \"%.64s\" has damaged base64 %s%sdata", name, packing,
                      *packing ? " " : "");
    if (made == TOO_MANY)
        return refuse(reader, holder, "the layer \"%.64s\" holds more than the %zu tiles that its size calls for", name,
                      count);
    if (made != count * sizeof *gids)
        return refuse(reader, holder, "the layer \"%.64s\" holds %zu tiles, but its size calls for %zu", name,
                      made / sizeof *gids, count);
    return !reader->refused;
}
