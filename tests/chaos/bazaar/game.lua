-- A game small enough to count: everything is in reach of where players start.
game.rules({ title = "Bazaar", slots = 100, start = { gold = 5000, apple = 10, sword = 1 } })

game.currency("gold", {})
game.item("apple", { price = 1 })
game.item("sword", { slot = "hand", binds = "worn", rolls = { attack = { 1, 9 } } })
game.pet("cat", {})

game.skill("smite", { range = 6, damage = 1000, cooldown = 600 })
game.skill("shout", { aim = "self", heal = 1, cooldown = 0.5 })
game.monster("rat", { title = "Rat", wander = 0, respawn = 600, experience = 30 })

game.npc("grocer", { title = "Grocer", sells = { "apple" } })
game.quest("errand", { giver = "grocer", reward = { experience = 120, cat = 1 } })
game.quest("rats", { giver = "grocer", goals = { { kill = "rat", count = 3 } } })
