#include "tests/support/game.h"

#include "proto/buffer.h"

char *test_map_tmx(const struct test_map *map) {
    size_t width = map->rows ? strcspn(map->rows, "\n") : map->width;
    size_t height = map->rows ? strlen(map->rows) / (width + 1) : map->height;
    struct buffer tmx = {0};
    buffer_printf(&tmx,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<map version=\"1.10\" orientation=\"orthogonal\" width=\"%zu\" height=\"%zu\" tilewidth=\"16\" "
                  "tileheight=\"16\" infinite=\"0\">\n"
                  " <tileset firstgid=\"1\" name=\"walls\" tilewidth=\"16\" tileheight=\"16\" tilecount=\"1\"/>\n"
                  " <layer id=\"1\" name=\"collision\" width=\"%zu\" height=\"%zu\">\n  <data encoding=\"csv\">",
                  width, height, width, height);
    for (size_t y = 0; y < height; y++) {
        buffer_append(&tmx, "\n", 1);
        for (size_t x = 0; x < width; x++)
            buffer_append(&tmx, map->rows && map->rows[y * (width + 1) + x] == '#' ? "1," : "0,", 2);
    }
    tmx.size--;
    buffer_printf(&tmx, "\n  </data>\n </layer>\n");
    if (map->objects)
        buffer_printf(&tmx, " <objectgroup id=\"2\" name=\"objects\">\n%s\n </objectgroup>\n", map->objects);
    buffer_printf(&tmx, "</map>\n");
    return (char *)tmx.data;
}
