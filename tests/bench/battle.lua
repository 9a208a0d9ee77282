-- The game of the battle benchmark: the demo's items, skills and monsters on one large map, with hooks on every blow,
-- death and level.
game.rules {
  stats = { health = 100, mana = 50, attack = 3 },
  growth = { health = 20, mana = 10, attack = 2, defence = 1 },
  start = { gold = 20, potion = 2 },
}
game.map("battle", { entry = true })

require "items"
require "skills"
require "monsters"

game.npc("merchant", { sells = { "potion", "tonic", "sword", "jerkin" } })

game.on("damage", function(_, _, amount) return amount * (math.random(10) == 1 and 2 or 1) end)
game.on("level", function(player, level) player:tell("You have reached level " .. level .. ".") end)
game.on("death", function(fallen)
  local data = fallen.world.data
  data.deaths = (data.deaths or 0) + 1
end)
