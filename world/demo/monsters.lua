game.monster("slime", {
  title = "Slime", health = 22, attack = 3, speed = 45, experience = 15, respawn = 8,
  loot = { { item = "jelly" }, { item = "gold", count = { 1, 4 } } },
})
game.monster("wolf", {
  title = "Grey Wolf", level = 2, health = 42, attack = 6, speed = 90, aggro = 3, experience = 30, respawn = 10,
  loot = { { item = "pelt" }, { item = "gold", count = { 2, 6 }, chance = 0.6 } },
})
game.monster("boar", {
  title = "Bramble Boar", level = 4, health = 110, attack = 13, defence = 3, experience = 70, respawn = 20,
  loot = { { item = "tusk", count = { 1, 2 } }, { item = "potion", chance = 0.2 } },
})
game.monster("wisp", {
  title = "Marsh Wisp", level = 5, health = 70, attack = 12, range = 4, aggro = 5, skills = { "spark" },
  experience = 90, respawn = 25, loot = { { item = "tonic", chance = 0.4 }, { item = "charm", chance = 0.15 } },
})
game.monster("skeleton", {
  title = "Barrow Guard", level = 3, health = 45, attack = 8, aggro = 4, wander = 1, experience = 45, respawn = 180,
  loot = { { item = "gold", count = { 5, 12 } } },
})

local king = game.monster("barrow_king", {
  title = "The Barrow King", level = 5, health = 220, attack = 12, defence = 2, speed = 60, aggro = 5, wander = 0,
  skills = { "grave_chill" }, experience = 250, respawn = 600,
  loot = { { item = "kingsblade" }, { item = "gold", count = { 60, 90 } } },
})

-- As he falls below half his health, he calls a guard, unless the last one still stands.
king:on("hurt", function(self, _, amount)
  local world, half = self.world, self.health_max // 2
  if self.health >= half or self.health + amount < half or world:entity(world.data.guard or "0") then return end
  self:say("Rise, and guard your king!")
  world.data.guard = world:spawn("skeleton", self.x + 2, self.y).uid
end)

king:on("death", function(self, slayer)
  self.world:tell("The Barrow King crumbles. The way home lies behind his throne.")
  if slayer then game.announce(slayer.name .. " has laid the Barrow King to rest.") end
end)
