-- The game that the tests of the rules play. Its messages set a scene in one step. The maps beside it are for fuzzing.
game.rules { slots = 6, regeneration = 0, levels = { 100, 300 } }

game.map("arena", { entry = true, tables = true })
game.map("cave", { revive = "arena" })
game.map("crypt", { party = true })

game.currency("gold", { cap = 5000000000 })
game.item("potion", { stack = 10, price = 10, heal = 30, cooldown = 600 })
game.item("dust", { stack = 100000000, price = 70000 })
game.item("relic", { unique = true })
game.item("sword", { slot = "hand", binds = "worn", price = 50, stats = { attack = 5 }, rolls = { attack = { 1, 9 } } })
game.pet("fox", { attack = 7, attack_seconds = 0.2 })
game.mount("pony", { speed = 100 })

game.effect("blessed", { seconds = 600, stats = { defence = 3 } })
game.effect("poisoned", { seconds = 1, damage = 4 })
game.effect("stunned", { seconds = 600, stun = true })
game.skill("jab", { range = 3, damage = 10, cooldown = 0 })
game.skill("smite", { range = 3, damage = 5, cooldown = 600, cost = 20, effect = "poisoned" })
game.skill("meteor", { aim = "ground", range = 8, radius = 1, damage = 1000, cast = 0.3, cooldown = 0 })
game.skill("ritual", { aim = "self", cast = 600, heal = 1 })
game.skill("costly", { aim = "self", cost = 51 })
game.skill("master", { aim = "self", level = 3 })

game.monster("dummy", { health = 100, speed = 0, range = 3, attack_seconds = 600, respawn = 600 })
game.monster("rat", {
  health = 10, wander = 0, experience = 50, respawn = 0.1, loot = { { item = "gold", count = 3 } },
})
game.monster("hound", { health = 50, attack = 7, aggro = 4, leash = 6, wander = 0, speed = 300, attack_seconds = 0.2 })

game.npc("trader", { map = "arena", x = 5, y = 4, sells = { "potion", "dust", "sword" } })
game.npc("oracle", { map = "arena", x = 4, y = 5 }):on("talk", function(player)
  local saved = player.saved
  if player:ask("A gift?", "Yes", "No") ~= "Yes" then return end
  saved.gifts = (saved.gifts or 0) + 1
  player:give("gold", 100, "gift")
end)

game.quest("relic", { giver = "trader", goals = { { collect = "relic" } }, reward = { gold = 10 } })
game.quest("rats", { giver = "trader", goals = { { kill = "rat", count = 2 } }, reward = { sword = 1, gold = 7 } })
game.quest("later", { giver = "trader", after = "rats" })

local amount = { what = "text", count = "integer" }
local spot = { key = { type = "text", optional = true }, x = "integer", y = "integer" }
game.message("give", amount, function(player, m) player:give(m.what, m.count, "test") end)
game.message("take", amount, function(player, m) player:take(m.what, m.count, "test") end)
game.message("go", spot, function(player, m) player:teleport(m.x, m.y) end)
game.message("spawn", spot, function(player, m) player.world:spawn(m.key, m.x, m.y) end)
game.message("hurt", { points = "integer" }, function(player, m) player:hurt(m.points) end)
game.message("apply", { key = "text" }, function(player, m) player:apply(m.key) end)
game.message("travel", { map = "text" }, function(player, m) player:travel(m.map) end)
game.message("state", {}, function(player)
  player:send("state", { saved = player.saved, data = player.world.data })
end)
game.message("bank", amount, function(player, m)
  local bank = game.record("bank")
  if m.count > 0 then player:transfer(bank, m.what, m.count) else bank:transfer(player, m.what, -m.count) end
end)
