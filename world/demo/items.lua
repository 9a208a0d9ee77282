game.currency("gold", { title = "Gold" })

game.item("potion", {
  title = "Healing Potion", text = "Restores 60 health.", stack = 20, price = 10, heal = 60, cooldown = 2,
})
game.item("tonic", { title = "Mana Tonic", text = "Restores 40 mana.", stack = 20, price = 12, mana = 40 })
game.item("homestone", {
  title = "Homestone", text = "Takes you back to Hearthwick.", price = 40, stack = 1, kept = true, cooldown = 60,
}):on("use", function(player) player:travel("village") end)

game.item("jelly", { title = "Slime Jelly", text = "It wobbles. Merchants buy it.", sells_for = 2 })
game.item("pelt", { title = "Wolf Pelt", text = "Thick and grey.", sells_for = 5 })
game.item("tusk", { title = "Boar Tusk", text = "Worth good coin.", sells_for = 9 })

game.item("sword", { title = "Iron Sword", slot = "hand", price = 40, stats = { attack = 5 } })
game.item("jerkin", { title = "Leather Jerkin", slot = "body", price = 30, stats = { defence = 2, health = 20 } })
game.item("charm", {
  title = "Wisp Charm", text = "No two glow alike.", slot = "neck", sells_for = 25, rolls = { mana = { 10, 40 } },
})
game.item("kingsblade", {
  title = "Blade of the Barrow", text = "It binds itself to whoever wields it.", slot = "hand", sprite = "sword",
  level = 3, binds = "worn", sells_for = 100, stats = { attack = 8 }, rolls = { attack = { 1, 6 }, health = { 0, 30 } },
})

game.pet("fox", { title = "Ember Fox", text = "Follows you, and bites what you fight.", attack = 9 })
game.mount("pony", { title = "Moor Pony", text = "Carries you far faster than your feet.", speed = 70 })
