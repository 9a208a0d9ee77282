/* What a Tiled map's objects become. */
#include "tests/map/fixture.h"

#define THINGS(objects) "<objectgroup name='things'>" objects "</objectgroup></map>"

/* One line for each object: layer/type/name, its tiles, its line in the file, and its properties. */
static void expect_objects(const char *path, const char *expected) {
    struct map *map = loaded(path);
    struct buffer found = {0};
    for (const struct map_object *object = map->objects; object < map->objects + map->object_count; object++) {
        char *properties = json_dumps(object->properties, JSON_COMPACT | JSON_SORT_KEYS);
        for (char *at = properties; (at = strchr(at, '"'));) *at = '\'';
        buffer_printf(&found, "%s/%s/%s %u,%u %ux%u%s :%u %s\n", object->layer, object->type, object->name,
                      object->at.x, object->at.y, object->width, object->height, object->off_map ? " off" : "",
                      object->line, properties);
        free(properties);
    }
    ck_assert_str_eq((const char *)found.data, expected);
    buffer_free(&found);
    map_free(map);
}

START_TEST(both_formats_give_the_same_objects_with_typed_properties_and_lines) {
    const char *expected =
        "things/portal/Gate 1,2 3x1 :3 {'boss':true,'count':3,'id':'007','loot.gold':5,'rate':0.5,'say':'a\\nb'}\n"
        "things/spawn/ 4,0 1x1 :5 {}\n";
    expect_objects(
        save("a.tmx",
             TMX(5, 5) "<layer><data encoding='csv'>%s\n0,0,0,0,0</data></layer>" THINGS(
                 "\n<object name=' Gate ' type='portal' x='10' y='20' width='30' height='10'><properties>"
                 "<property name='boss' type='bool' value='true'/><property name='count' type='int' value='3'/>"
                 "<property name='id' value='007'/><property name='rate' type='float' value='0.5'/><property "
                 "name='say'>a\r\nb</property>"
                 "<property name='loot' type='class'><properties><property name='gold' type='int' "
                 "value='5'/></properties></property>"
                 "</properties></object>\n<object class='spawn' x='49.5' y='0'><point/></object>"),
             "0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,"),
        expected);
    expect_objects(
        save("a.tmj",
             TMJ(5,
                 5) "'layers':[{'type':'tilelayer','width':2,'height':1,'data':[0,\n0]},{'type':'objectgroup','name':'"
                    "things','objects':[\n"
                    "{'name':' Gate "
                    "','type':'portal','x':10,'y':20,'width':30,'height':10,'properties':[{'name':'boss','value':true},"
                    "{'name':'count','value':3},{'name':'id','value':'007'},{'name':'rate','value':0.5},{'name':'say','"
                    "value':'a\\nb'},\n"
                    "{'name':'loot','type':'class','value':{'gold':5}}]},\n{'class':'spawn','x':49.5,'y':0,'point':"
                    "true}]}]}"),
        expected);
}
END_TEST

START_TEST(text_that_looks_like_json_stays_text) {
    expect_objects(
        save("a.tmj", TMJ(1, 1) "'layers':[{'type':'objectgroup','objects':[{'name':'\\'data\\':[1],{\\'a\\\\'}]}]}"),
        "//\"data\":[1],{\"a\\ 0,0 1x1 :1 {}\n");
}
END_TEST

START_TEST(an_object_covers_at_least_one_tile_and_only_tiles_of_the_map) {
    expect_objects(save("a.tmx", TMX(5, 5) THINGS("<object name='small' x='16' y='16' width='3' height='3'/>"
                                                  "<object name='sloppy' x='9' y='11' width='22' height='18'/><object "
                                                  "name='over' x='-20' y='30' width='40' height='90'/>"
                                                  "<object name='lost' x='900' y='-30'/><object name='area' x='20' "
                                                  "y='20'><polygon points='0,-10 20,0 -10,20'/></object>")),
                   "things//small 1,1 1x1 :1 {}\nthings//sloppy 1,1 2x2 :1 {}\nthings//over 0,3 2x2 :1 "
                   "{}\nthings//lost 4,0 1x1 off :1 {}\nthings//area 1,1 3x3 :1 {}\n");
}
END_TEST

START_TEST(a_tile_object_hangs_from_its_tilesets_alignment) {
    const char *map =
        "<map orientation='%s' width='5' height='5' tilewidth='10' tileheight='10'><tileset firstgid='1' "
        "objectalignment='%s'/>" THINGS("<object gid='2147483649' x='20' y='20' width='20' height='20'/>");
    expect_objects(save("a.tmx", map, "orthogonal", "unspecified"), "things// 2,0 2x2 :1 {}\n");
    expect_objects(save("a.tmx", map, "orthogonal", "topright"), "things// 0,2 2x2 :1 {}\n");
    expect_objects(save("a.tmx", map, "orthogonal", "center"), "things// 1,1 2x2 :1 {}\n");
    expect_objects(save("a.tmx", map, "isometric", ""), "things// 1,1 1x1 :1 {}\n");
}
END_TEST

START_TEST(an_object_overrides_its_template_which_overrides_its_tile) {
    save("parts/beasts.tsj", "{'tiles':[{'id':1,'type':'monster','properties':[{'name':'a','value':'tile'},{'name':'b',"
                             "'value':'tile'},{'name':'c','value':'tile'}]}]}");
    save("parts/wolf.tx",
         "<template><tileset firstgid='7' source='beasts.tsj'/><object name='wolf' gid='8' width='10' height='10'>"
         "<properties><property name='a' value='template'/><property name='b' "
         "value='template'/></properties></object></template>");
    save("parts/wolf.tj", "{'type':'template','tileset':{'firstgid':7,'source':'beasts.tsj'},'object':{'name':'wolf','"
                          "gid':8,'width':10,'height':10,"
                          "'properties':[{'name':'a','value':'template'},{'name':'b','value':'template'}]}}");
    expect_objects(
        save("a.tmx",
             TMX(5, 5) "<tileset firstgid='1' source='parts/beasts.tsj'/>" THINGS(
                 "<object template='parts/wolf.tx' x='10' y='10'/>"
                 "<object template='parts/wolf.tj' name='alpha' class='boss' y='30' width='20'><properties><property "
                 "name='a' value='own'/></properties></object><object gid='2' y='10'/>")),
        "things/monster/wolf 1,0 1x1 :1 {'a':'template','b':'template','c':'tile'}\n"
        "things/boss/alpha 0,2 2x1 :1 {'a':'own','b':'template','c':'tile'}\n"
        "things/monster/ 0,0 1x1 :1 {'a':'tile','b':'tile','c':'tile'}\n");
    expect_refusal(save("a.tmx", TMX(1, 1) THINGS("\n<object template='parts/bear.tx'/>")),
                   "a.tmx:2: cannot read the template \"parts/bear.tx\"");
}
END_TEST

START_TEST(a_templates_shape_blocks_in_a_collision_layer) {
    save("post.tx", "<template><object><polygon points='0,0 10,0 10,10 0,10'/></object></template>");
    expect_grid(save("a.tmx",
                     TMX(3, 1) "<objectgroup name='collision'><object template='post.tx' x='20'/></objectgroup></map>"),
                "..#");
}
END_TEST

START_TEST(a_map_keeps_its_path_and_properties) {
    struct map *map = loaded(
        save("a.tmx", TMX(1, 1) "<properties><property name='capacity' type='int' value='40'/></properties></map>"));
    ck_assert_str_eq(map->path, "a.tmx");
    ck_assert_uint_eq(json_object_size(map->properties), 1);
    ck_assert_int_eq(json_integer_value(json_object_get(map->properties, "capacity")), 40);
    map_free(map);
}
END_TEST

SUITE("map objects", both_formats_give_the_same_objects_with_typed_properties_and_lines,
      text_that_looks_like_json_stays_text, an_object_covers_at_least_one_tile_and_only_tiles_of_the_map,
      a_tile_object_hangs_from_its_tilesets_alignment, an_object_overrides_its_template_which_overrides_its_tile,
      a_templates_shape_blocks_in_a_collision_layer, a_map_keeps_its_path_and_properties)
