/* Which tiles of a Tiled map block, in each form that Tiled saves. */
#include "tests/map/fixture.h"

#include <endian.h>

#define CSV(name, tiles) "<layer name='" name "'><data encoding='csv'>" tiles "</data></layer>"
#define PROPERTY(name, value) "<properties><property name='" name "' type='bool' value='" value "'/></properties>"
#define SHAPED "<objectgroup><object width='2' height='2'/></objectgroup>"
#define WALLS(objects) "<objectgroup name='Collisions'>" objects "</objectgroup></map>"

START_TEST(every_encoding_gives_the_same_grid) {
    const char *picture = "#.# .#.", *compressions[] = {"", "zlib", "gzip", "zstd"};
    const uint32_t gids[] = {htole32(1), 0, htole32(0x80000002), htole32(0xe0000000), htole32(300), 0};
    for (size_t i = 0; i < COUNT_OF(compressions); i++) {
        char *data = packed(gids, sizeof gids, compressions[i]);
        expect_grid(
            save(
                "a.tmx",
                TMX(3,
                    2) "<layer name='collision'><data encoding='base64' compression='%s'>\n  %s\n</data></layer></map>",
                compressions[i], data),
            picture);
        expect_grid(save("a.tmj",
                         TMJ(3, 2) "'layers':[{'type':'tilelayer','name':'collision','encoding':'base64','compression':"
                                   "'%s','data':'%s'}]}",
                         compressions[i], data),
                    picture);
        free(data);
    }
    expect_grid(save("csv.tmx", TMX(3, 2) CSV("collision", "\n1,0,2147483650,\n3758096384,300,0\n") "</map>"), picture);
    expect_grid(save("tiles.tmx",
                     TMX(3, 2) "<layer name='collision'><data><tile gid='1'/><tile/><tile gid='2147483650'/><tile "
                               "gid='0'/><tile gid='300'/><tile/></data></layer></map>"),
                picture);
    expect_grid(
        save("array.tmj",
             TMJ(3, 2) "'layers':[{'data' : [1, 0, 2147483650,\n0, 300, 0],'type':'tilelayer','name':'collision'}]}"),
        picture);
}
END_TEST

START_TEST(a_layer_blocks_by_name_or_property_even_hidden_or_in_groups) {
    expect_grid(
        save("a.tmx",
             TMX(4, 1) CSV("ground", "1,1,1,1") "<group visible='0'><group>" CSV(
                 "My COLLISIONS 2",
                 "1,0,0,0") "</group></group><imagelayer/>"
                            "<layer>" PROPERTY(
                                "Solid", "true") "<data encoding='csv'>0,1,0,0</data></layer>"
                                                 "<layer>" PROPERTY(
                                                     "solid",
                                                     "false") "<data encoding='csv'>0,0,1,0</data></layer></map>"),
        "##..");
    const char *names[] = {"collides", "collision", "solid", "blocked", "GE_Collide"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_grid(save("a.tmj",
                         TMJ(2, 1) "'layers':[{'type':'group','layers':[{'type':'tilelayer','data':[0,1],'properties':["
                                   "{'name':'%s','type':'string','value':'True'}]}]}]}",
                         names[i]),
                    ".#");
}
END_TEST

START_TEST(a_tile_blocks_by_property_or_by_shape_however_it_is_flipped) {
    save("sets/a.tsx",
         "<tileset><image source='absent.png'/><tile id='0'>" PROPERTY(
             "collides", "true") "</tile><tile id='1'>" SHAPED "</tile><tile id='2'>" PROPERTY("collides", "false")
             SHAPED "</tile><tile id='3'><objectgroup/></tile></tileset>");
    save("sets/a.tsj",
         "{'type':'tileset','tiles':[{'id':0,'properties':[{'name':'collides','value':true}]},{'id':1,'objectgroup':{'"
         "objects':[{}]}},{'id':2,'objectgroup':{'objects':[{}]},'properties':[{'name':'collides','value':false}]}]}");
    save("sets/early.json", "{'tileproperties':{'0':{'collides':true},'2':{'collides':false}},'tiles':{'1':{'"
                            "objectgroup':{'objects':[{}]}},'2':{'objectgroup':{'objects':[{}]}}}}");
    const char *sets[] = {"a.tsx", "a.tsj", "early.json"};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        expect_grid(save("maps/a.tmx",
                         TMX(6, 1) "<tileset firstgid='11' source='../sets/%s'/>" CSV(
                             "ground", "11,12,13,14,1,4026531851") "</map>",
                         sets[i]),
                    "##...#");
        expect_grid(save("a.tmj",
                         TMJ(3, 1) "'tilesets':[{'firstgid':1,'source':'sets\\/"
                                   "%s'}],'layers':[{'type':'tilelayer','data':[1,2,3]}]}",
                         sets[i]),
                    "##.");
    }
}
END_TEST

START_TEST(a_shrunken_tilesets_lost_tiles_do_not_block_the_next_ones) {
    expect_grid(save("a.tmx",
                     TMX(2, 1) "<tileset firstgid='2'/><tileset firstgid='1'><tile id='0'>" SHAPED
                               "</tile><tile id='1'>" SHAPED "</tile></tileset>" CSV("ground", "1,2") "</map>"),
                "#.");
}
END_TEST

START_TEST(a_game_can_name_tiles_that_never_block) {
    const char *map = TMX(7, 1) "<properties><property name='never_blocks' value='%s'/></properties>"
                                "<tileset firstgid='1'><tile id='0'>" PROPERTY("never_blocks", "true") SHAPED
        "</tile></tileset>"
        "<tileset firstgid='5' name='Road Marks'/>" CSV("collision", "1,2,3,4,5,6,7") "</map>";
    expect_grid(save("a.tmx", map, ""), ".######");
    expect_grid(save("a.tmx", map, "3"), ".#.####");
    expect_grid(save("a.tmx", map, " 2 - 3, road marks : 1-2,"), "...##..");
    expect_refusal(save("a.tmx", map, "Road Mark:1"), "did you mean \"Road Marks\"?");
    expect_refusal(save("a.tmx", map, "2 3"), "a.tmx:1: never_blocks must list tiles");
    expect_refusal(save("a.tmx", map, "3-2"), "never_blocks must list tiles");
    expect_grid(save("a.tmj", TMJ(2, 1) "'properties':[{'name':'never_blocks','value':2}],'layers':[{'type':'tilelayer'"
                                        ",'name':'collision','data':[1,2]}]}"),
                "#.");
}
END_TEST

START_TEST(a_shape_blocks_the_tiles_whose_centres_it_holds) {
    expect_grid(save("box.tmx", TMX(4, 2) WALLS("<object x='5' y='-90' width='20' height='104'/>")), "##.. ....");
    expect_grid(save("turned.tmx", TMX(3, 3) WALLS("<object x='20' width='20' height='10' rotation='90'/>")),
                ".#. .#. ...");
    expect_grid(save("round.tmx", TMX(4, 4) WALLS("<object width='40' height='40'><ellipse/></object>")),
                ".##. #### #### .##.");
    expect_grid(save("capsule.tmx", TMX(9, 4) WALLS("<object width='90' height='40'><capsule/></object>")),
                ".#######. ######### ######### .#######.");
    expect_grid(save("concave.tmx",
                     TMX(3, 2) WALLS("<object><polygon points='0,0 10,0 10,10 20,10 20,0 30,0 30,20 0,20'/></object>")),
                "#.# ###");
    expect_grid(save("tile.tmx", TMX(2, 2) WALLS("<object gid='1' x='10' y='10' width='10' height='10'/>")), ".# ..");
    expect_grid(save("thin.tmx",
                     TMX(2, 2) WALLS(
                         "<object x='5' y='5'><point/></object><object><polyline points='0,0 20,0 20,20'/></object>")),
                ".. ..");
    expect_grid(save("loop.tmx", TMX(2, 1) WALLS("<object><polyline points='0,0 10,0 10,10 0,10 0,0'/></object>")),
                "#.");
    expect_grid(save("a.tmj", TMJ(2, 2) "'layers':[{'type':'objectgroup','name':'collision','objects':[{'ellipse':"
                                        "false,'polygon':[{'x':0,'y':0},{'x':21,'y':0},{'x':0,'y':21}]}]}]}"),
                "## #.");
    struct map *map = loaded("box.tmx");
    ck_assert_uint_eq(map->object_count, 0);
    map_free(map);
}
END_TEST

START_TEST(offsets_add_up_through_groups) {
    expect_grid(save("a.tmx", TMX(4, 2) "<group offsetx='10'><objectgroup name='collision' offsetx='20' "
                                        "offsety='10'><object width='10' height='10'/></objectgroup>"
                                        "<layer name='collision' offsety='-5'><data "
                                        "encoding='csv'>1,0,0,1,0,0,0,0</data></layer></group></map>"),
                ".#.. ...#");
}
END_TEST

START_TEST(an_infinite_map_is_the_box_around_its_tiles) {
    expect_grid(
        save("a.tmx",
             "<map infinite='1' width='30' height='20' tilewidth='10' tileheight='10'>"
             "<layer width='30' height='20'><data encoding='csv'>\n</data></layer>"
             "<layer><data encoding='csv'><chunk x='-2' y='-2' width='2' height='2'>0,0,0,1</chunk></data></layer>"
             "<layer name='collision'><data><chunk x='0' y='0' width='3' height='1'><tile/><tile "
             "gid='1'/><tile/></chunk></data></layer>" WALLS("<object x='-10' y='-10' width='10' height='10'/>")),
        "#.. ..#");
    const char *json = TMJ(1, 1) "'infinite':true,'layers':[{'type':'tilelayer','chunks':[]},{'type':'tilelayer','name'"
                                 ":'collision','chunks':["
                                 "{'x':-64,'y':9000,'width':2,'height':1,'data':[0,%d]},{'x':%d,'y':9001,'width':1,'"
                                 "height':1,'data':[%d]}]}]}";
    expect_grid(save("a.tmj", json, 1, -62, 1), "#. .#");
    expect_refusal(save("a.tmj", json, 1, 4033, 1), "the tiles span 4097 x 2, but a map may be at most 4096 x 4096");
    expect_refusal(save("a.tmj", json, 0, 0, 0), "has no tiles");
}
END_TEST

START_TEST(an_isometric_map_measures_shapes_along_its_own_axes) {
    const char *map = "<map orientation='isometric' width='3' height='2' tilewidth='20' tileheight='10'>%s</map>";
    expect_grid(
        save("a.tmx", map, "<objectgroup name='collision'><object x='10' width='20' height='10'/></objectgroup>"),
        ".## ...");
    expect_grid(
        save("a.tmx", map, "<objectgroup name='collision' offsety='10'><object width='10' height='10'/></objectgroup>"),
        "... .#.");
    expect_grid(
        save("a.tmx", map, "<layer name='collision' offsety='-10'><data encoding='csv'>0,0,0,0,1,0</data></layer>"),
        "... .#.");
}
END_TEST

START_TEST(hexagonal_and_staggered_maps_are_refused_with_the_reason) {
    expect_refusal(save("a.tmx", "<map orientation='hexagonal'/>"),
                   "a.tmx:1: this map is hexagonal: its tiles' neighbours");
    expect_refusal(save("a.tmj", TMJ(1, 1) "'orientation':'staggered'}"), "a.tmj:1: this map is staggered");
}
END_TEST

START_TEST(files_as_people_save_them_give_the_same_grid) {
    save("Jeux de tuiles é/Murs Épais.TSX",
         "\xef\xbb\xbf<tileset>\r\n<tile id='0'>" PROPERTY(" Solid ", "True") "</tile></tileset>\r\n");
    expect_grid(
        save("Mes cartes/Forêt 1.TMX",
             "\xef\xbb\xbf\r\n<?xml version='1.0' encoding='UTF-8'?>\r\n<!DOCTYPE map SYSTEM "
             "'map.dtd'>" TMX(2, 2) "<tileset firstgid='1' source='..\\Jeux de tuiles "
                                    "é\\Murs Épais.TSX'/>" CSV("sol", "\r\n1, 0,\r\n\t0 ,1\r\n") "</map>\r\n\r\n"),
        "#. .#");
    expect_grid(
        save("Mes cartes/Forêt 2.JSON",
             "\xef\xbb\xbf" TMJ(
                 2.0, 1) "\r\n'tilesets':[{'firstgid':1,'source':'..\\\\Jeux de tuiles \\u00e9\\\\Murs Épais.TSX '}],"
                         "'layers':[{'type':'tilelayer','name':null,'data':[0.0,\r\n1.00]}]}\r\n"),
        ".#");
}
END_TEST

START_TEST(a_mistake_is_named_with_its_file_and_line) {
    save("walls.tsx", "<tileset>\n<tile id='x'/></tileset>");
    const struct {
        const char *text, *message;
    } mistakes[] = {
        {"", "a:1: the file is empty"},
        {"\nPNG", "a:2: this is neither Tiled's XML nor its JSON"},
        {"<tileset/>", "a:1: the type of this file is \"tileset\", not \"map\""},
        {"{'name':'package'}", "a:1: this is not a Tiled map"},
        {"<map tilewidth='1'/>", "a:1: \"width\" must be a whole number from 1 to 4096, and is missing"},
        {"\n" TMX(1, 1) "\n<layer></map>", "a:3: bad XML: mismatched tag"},
        {TMX(1, 1) "<layer name='For\xeat'/></map>", "is the file saved as UTF-8?"},
        {TMJ(1, 1) "'layers':[{'data':[1,\n2,\n3],\n,}]}", "a:4: bad JSON"},
        {TMJ(1, 1) "'layers':[\n{'data':[-1],'type':'tilelayer'}]}", "a:2: \"data\" must be"},
        {TMJ(1, 1) "'layers':[7]}", "\"layers\" must be a list of objects"},
        {TMX(1, 1) "\n<tileset firstgid='1' source='Walls.TSX'/></map>",
         "a:2: cannot read the tileset \"Walls.TSX\": there is no such file; did you mean \"walls.tsx\"?"},
        {TMX(1, 1) "<tileset firstgid='1' source='sets/walls.tsx'/></map>", "there is no such folder"},
        {TMX(1, 1) "<tileset firstgid='1' source='walls.tsx'/></map>", "walls.tsx:2: \"id\" must be a whole number"},
        {TMX(2, 1) "\n" CSV("sol", "1") "</map>", "a:2: the layer \"sol\" holds 1 tiles, but its size calls for 2"},
        {TMX(2, 1) CSV("sol", "1,2,3") "</map>", "holds more than the 2 tiles"},
        {TMX(2, 1) CSV("sol", "1;2") "</map>", "must be whole numbers, with commas between"},
        {TMX(2, 1) CSV("sol", "1.05") "</map>", "must be whole numbers"},
        {TMJ('1', 1) "'layers':[]}", "from 1 to 4096, not the text \"1\""},
        {TMJ(1, 1) "'layers':[{'type':'objectgroup','objects':[{'x':null}]}]}", "\"x\" must be a number"},
        {TMX(1, 1) CSV("sol", "4294967296") "</map>", "must be whole numbers"},
        {TMX(1, 1) "<layer><data encoding='base64' compression='zlib'>AAAA</data></layer></map>",
         "damaged base64 zlib data"},
        {TMX(1, 1) "<layer><data encoding='base64' compression='lz4'/></layer></map>", "not zlib, gzip or zstd"},
        {TMX(1, 1) PROPERTY("solid", "may&#10;be") "</map>", "is declared bool, but holds \"may?be\""},
        {TMX(1, 1) WALLS("<object x='1,5'/>"), "\"x\" must be a number"},
        {TMX(1, 1) WALLS("<object><polygon points='0,0 nan,1'/></object>"), "\"points\" must be pairs"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        expect_refusal(save("a", "%s", mistakes[i].text), mistakes[i].message);
    expect_refusal(save("a", "\xff\xfe<%c", 0), "if it is UTF-16, save it as UTF-8");
    expect_refusal("absent.tmx", "absent.tmx: cannot read the map");
}
END_TEST

SUITE("map walls", every_encoding_gives_the_same_grid, a_layer_blocks_by_name_or_property_even_hidden_or_in_groups,
      a_tile_blocks_by_property_or_by_shape_however_it_is_flipped,
      a_shrunken_tilesets_lost_tiles_do_not_block_the_next_ones, a_game_can_name_tiles_that_never_block,
      a_shape_blocks_the_tiles_whose_centres_it_holds, offsets_add_up_through_groups,
      an_infinite_map_is_the_box_around_its_tiles, an_isometric_map_measures_shapes_along_its_own_axes,
      hexagonal_and_staggered_maps_are_refused_with_the_reason, files_as_people_save_them_give_the_same_grid,
      a_mistake_is_named_with_its_file_and_line)
