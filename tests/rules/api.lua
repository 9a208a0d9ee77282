-- Follows the arena's game. Each part is a list of steps, which api_test.c has run as one request each: a step sees
-- what the one before it did as its handler ended.
local parts = {}

local function same(got, wanted)
  if got ~= wanted then error(("got %s, wanted %s"):format(tostring(got), tostring(wanted)), 2) end
end

game.quest("bells", { giver = "trader", goals = { { deed = "ring", count = 3 } } })
game.timer("boom", function(world) world.data.boomed = true end)
game.timer("after", function(world) world:tell(world.data.boomed and "It went off." or "It was put out.") end)

parts.world = {
  function(player, world)
    same(world.map, "arena")
    same(world.table, 4)
    same(world.width * world.height, 96 * 96)
    assert(world.id > 0 and game.time() > 1.7e9)
    assert(world:is_open(7, 2) and not world:is_open(8, 2) and not world:is_open(-1, 2) and not world:is_open(96, 2))
    same(#world:objects(), 5)
    same(#world:objects("Portal"), 2)
    local portal = world:objects("portal")[2]
    same(portal.properties.map .. " " .. portal.x .. " " .. portal.y, "crypt 2 8")
    same(world:entity(player.uid), player)
    same(world:entity("1"), nil)
    world.data.npc = world:spawn_npc("oracle", 20, 20).uid
    world:prop("Well", 21, 20)
    world:drop("potion", 3, 22, 20)
  end,
  function(player, world)
    local npc, well = world:entity(world.data.npc), world:find("Well")[1]
    same(npc.kind .. " " .. npc.key .. " " .. well.kind, "npc oracle prop")
    same(player:distance(well), 16)
    same(#world:near(21, 20, 1), 3)
    well:remove()
    world:near(22, 20, 0)[1]:remove()
  end,
  function(_, world)
    same(#world:near(21, 20, 1), 1)
    world:after(0.1, "seconds", "boom")
    world:cancel("boom")
    world:after(0.2, "seconds", "after")
  end,
}

parts.body = {
  function(player)
    assert(player.connected and not player.dead and not player.party and not player.owner)
    same(player.level, 1)
    same(player.mana, 50)
    player:hurt(40)
    player:apply("blessed")
    player.saved.defence = player:stat("defence")
  end,
  function(player)
    same(player.health, player.health_max - 40)
    assert(player:has_effect("blessed") and not player:has_effect("stunned"))
    same(player:stat("defence"), player.saved.defence + 3)
    player:heal(15)
    player:cure("blessed")
  end,
  function(player)
    same(player.health, player.health_max - 25)
    assert(not player:has_effect("blessed"))
    player:hurt(1000)
  end,
  function(player)
    assert(player.dead)
    player:revive()
  end,
  function(player)
    same(player.health, player.health_max)
    player:walk(9, 9)
  end,
}

parts.goods = {
  function(player)
    player.saved.sword = player:give("sword")
    player:give("potion", 45)
    assert(player:has_room("potion", 5) and not player:has_room("potion", 6) and not player:has_room("relic"))
    player:set_item_data(player.saved.sword, { maker = "elves" })
  end,
  function(player)
    local by_what = {}
    for _, item in ipairs(player:items()) do by_what[item.what] = item end
    same(by_what.potion.count, 45)
    same(by_what.sword.id, player.saved.sword)
    same(by_what.sword.data.maker, "elves")
    player:take(player.saved.sword)
    assert(not player:has(player.saved.sword))
    player:give("fox")
    player:summon("fox")
    player:start_quest("bells")
    player:advance("ring", 2)
  end,
  function(player, world)
    same(world:find("fox")[1].owner, player)
    same(player:quest("bells"), "active")
    player:advance("ring")
    same(player:quest("bells"), "ready")
    player:dismiss("fox")
  end,
  function(player, world)
    same(#world:find("fox"), 0)
    player:kick("That was all.")
  end,
}

game.message("step", { part = "text", number = "integer" }, function(player, body)
  parts[body.part][body.number](player, player.world)
end)
