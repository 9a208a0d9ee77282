-- The maps say where each of these stands.
game.npc("elder", { title = "Elder Maren", text = "Bramble Field was safe, once. The road east takes you there." })
game.npc("ranger", { title = "Ranger Tam", text = "Wolves to the south-east, the barrow to the north. Go with care." })
game.npc("merchant", {
  title = "Odo the Merchant", text = "I sell what you need, and buy what you find.",
  sells = { "potion", "tonic", "sword", "jerkin", "homestone" },
})

game.npc("stablehand", { title = "Pip the Stablehand" }):on("talk", function(player, pip)
  local wish = player:ask("Need something?", "Tell me about the barrow", "Toss a coin for 5 gold", "Nothing")
  if wish == "Tell me about the barrow" then
    player:ask("Each party finds a barrow of its own. When the king raises his hands, step aside.")
  elseif wish == "Toss a coin for 5 gold" then
    local _, side = player:ask("Call it.", "Heads", "Tails")
    if not player:has("gold", 5) then return player:tell("Come back with 5 gold.") end
    if side == math.random(2) then
      player:give("gold", 5, "coin toss")
      pip:say("Yours, " .. player.name .. ".")
    else
      player:take("gold", 5, "coin toss")
      pip:say("Mine!")
    end
  end
end)

game.quest("slimes", {
  title = "A Sticky Start", giver = "elder", taker = "ranger",
  text = "Slimes are eating the hedges east of the village. Squash three, then report to Ranger Tam by the road.",
  goals = { { kill = "slime", count = 3 } },
  reward = { experience = 60, gold = 15, sword = 1 },
})

game.quest("pelts", {
  title = "Wolves at the Door", giver = "ranger", after = "slimes",
  text = "The wolves grow bold, and winter is coming. Bring me two pelts.",
  goals = { { collect = "pelt", count = 2 } },
  reward = { experience = 140, gold = 25, potion = 3 },
})

game.quest("king", {
  title = "The Barrow King", giver = "ranger", taker = "elder", after = "pelts",
  text = "Something in the Old Barrow drives the beasts mad. End it, with friends if you can, and tell Elder Maren.",
  goals = { { kill = "barrow_king" } },
  reward = { experience = 200, gold = 100 },
})

game.quest("companions", {
  title = "Friends for the Road", giver = "elder", after = "king",
  text = "Hearthwick owes you more than coin. Ask Pip at the stable to saddle your gift, and come back to me.",
  goals = { { talk = "stablehand" } },
  reward = { fox = 1, pony = 1 },
}):on("finish", function(player)
  player:summon("fox")
  player:summon("pony")
  player:tell("An ember fox and a moor pony are yours. They go wherever you do.")
end)

game.quest("tusks", {
  title = "Ivory for Odo", giver = "merchant", after = "pelts", repeats = true,
  text = "Boars root beyond the river. I will pay well for five tusks, as often as you bring them.",
  goals = { { collect = "tusk", count = 5 } },
  reward = { experience = 150, gold = 70 },
})
