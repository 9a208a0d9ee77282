-- Your game. `gatehold check .` finds mistakes, and `gatehold reload` puts changes live while people play.
-- maps/meadow.tmx, which opens in Tiled, says where players start, and where the farmer and the rats are.

game.rules { title = "My game" }

local meadow = game.map("meadow", { title = "The Meadow", entry = true })

meadow:on("enter", function(player)
  player.saved.visits = (player.saved.visits or 0) + 1 -- `saved` survives logout and travel
  player:tell("Welcome, " .. player.name .. ". This is visit " .. player.saved.visits .. ".")
end)

game.currency("gold", { title = "Gold" })
game.item("apple", { title = "Apple", price = 2, heal = 20 })
game.skill("strike", { title = "Strike", range = 2, damage = 10, cooldown = 0.5 })

game.monster("rat", {
  title = "Rat", health = 20, attack = 2, experience = 20, respawn = 10,
  loot = { { item = "gold", count = { 1, 3 } } },
})

game.npc("farmer", { title = "Farmer", text = "Rats! Everywhere, rats!", sells = { "apple" } })

game.quest("rats", {
  title = "Rats in the Meadow", text = "Rid me of two of them.", giver = "farmer",
  goals = { { kill = "rat", count = 2 } },
  reward = { gold = 10, experience = 60 },
})
