game.effect("burning", { title = "Burning", seconds = 4, damage = 4 })
game.effect("chilled", { title = "Chilled", seconds = 4, stats = { speed = -45 } })
game.effect("dazed", { title = "Dazed", seconds = 1.5, stun = true })
game.effect("mending", { title = "Mending", seconds = 5, heal = 5 })

game.skill("strike", { title = "Strike", text = "A quick blow.", range = 2, damage = 9, cooldown = 0.6 })
game.skill("firebolt", {
  title = "Firebolt", text = "Sets a foe alight from afar.",
  range = 7, cost = 8, cast = 0.5, cooldown = 1.5, damage = 16, effect = "burning",
})
game.skill("mend", {
  title = "Mend", text = "Heals you or a friend, at once and over time.",
  aim = "ally", range = 7, cost = 12, cooldown = 5, heal = 30, effect = "mending",
})
game.skill("whirl", {
  title = "Whirl", text = "Strikes and dazes every foe around you.", level = 2,
  aim = "self", radius = 2, cost = 15, cooldown = 6, damage = 14, effect = "dazed",
})
game.skill("frost", {
  title = "Frost", text = "Chills all foes on a patch of ground.", level = 3,
  aim = "ground", range = 8, radius = 2, cost = 18, cast = 0.8, cooldown = 5, damage = 18, effect = "chilled",
})

game.skill("spark", { monsters_only = true, range = 6, cast = 0.7, cooldown = 5, damage = 4, effect = "burning" })
-- It is aimed at the ground, so whoever sees it coming can step aside.
game.skill("grave_chill", {
  monsters_only = true, aim = "ground", range = 8, radius = 2, cast = 1.5, cooldown = 7, damage = 14,
  effect = "chilled",
})
