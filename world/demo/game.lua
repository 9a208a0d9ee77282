-- Hearthwick, the demo: a village, a field and a barrow for parties. docs/scripting.md describes all that is used here.

game.rules {
  title = "Hearthwick",
  stats = { health = 100, mana = 50, attack = 3 },
  growth = { health = 20, mana = 10, attack = 2, defence = 1 },
  start = { gold = 20, potion = 2 },
}

local village = game.map("village", { title = "Hearthwick", entry = true, capacity = 200 })
game.map("field", { title = "Bramble Field", capacity = 100, revive = "village" })
game.map("barrow", { title = "The Old Barrow", party = true, revive = "village" })

require "items"
require "skills"
require "monsters"
require "people"

village:on("enter", function(player)
  if player.saved.welcomed then return end
  player.saved.welcomed = true
  player:tell("Welcome to Hearthwick, " .. player.name .. ". Elder Maren, by the well, has work for you.")
end)

village:every(5, "minutes", function(world) world:tell("The bell of Hearthwick tolls.") end)

game.on("level", function(player, level) player:tell("You have reached level " .. level .. ".") end)

-- One blow in ten lands twice as hard.
game.on("damage", function(_, _, amount)
  return amount * (math.random(10) == 1 and 2 or 1)
end)
