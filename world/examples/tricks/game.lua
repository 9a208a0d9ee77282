-- Tricks: a card game for tables of four, with no combat. Each plays one card in turn, and the highest takes the trick.
-- The hand lives in world.data, which no client sees, and which lasts through a reload and a move to another shard.
-- Seats hold player.id, since an entity's uid does not last through such a move.

local SEATS, CARDS_EACH, TURN_SECONDS, LEADERS = 4, 5, 30, 10

game.rules { title = "Tricks" }

local parlour = game.map("parlour", { title = "The Parlour", entry = true, tables = true, capacity = SEATS })

local function seat_of(player)
  local hand = player.world.data.hand
  for number, seat in ipairs(hand and hand.seats or {}) do
    if seat.id == player.id then return number, seat end
  end
end

-- All that one player may know, so a client that has missed something needs only the latest.
local function show(player)
  local hand = player.world.data.hand
  local number, seat = seat_of(player)
  if not seat then return player:send("waiting", { points = player.saved.points or 0 }) end
  player:send("hand", { seat = number, cards = seat.cards, tricks = seat.tricks, turn = hand.turn, pile = hand.pile })
end

local function begin_turn(world)
  world:cancel("too-slow")
  if world.data.hand then world:after(TURN_SECONDS, "seconds", "too-slow") end
  for _, player in ipairs(world:players()) do show(player) end
end

local function deal(world)
  local deck, seats = {}, {}
  for card = 1, SEATS * CARDS_EACH do table.insert(deck, math.random(card), card) end
  for number, player in ipairs(world:players()) do
    seats[number] = { id = player.id, tricks = 0, cards = {} }
    for _ = 1, CARDS_EACH do table.insert(seats[number].cards, table.remove(deck)) end
  end
  world.data.hand = { seats = seats, turn = 1, pile = {} }
  begin_turn(world)
end

-- Everybody's points are stored in one write, and only then is anybody told.
local function score(world)
  local totals = {}
  for _, player in ipairs(world:players()) do
    local _, seat = seat_of(player)
    if seat then
      player.saved.points = (player.saved.points or 0) + seat.tricks
      player:send("score", { tricks = seat.tricks, points = player.saved.points })
      table.insert(totals, { id = player.id, name = player.name, points = player.saved.points })
    end
  end
  world.data.hand = nil
  world:after(0, "seconds", "publish", totals)
end

local function play(world, index)
  local hand = world.data.hand
  table.insert(hand.pile, { seat = hand.turn, card = table.remove(hand.seats[hand.turn].cards, index) })
  hand.turn = hand.turn % SEATS + 1
  if #hand.pile == SEATS then
    world:send("trick", { pile = hand.pile })
    table.sort(hand.pile, function(a, b) return a.card > b.card end)
    hand.turn, hand.pile = hand.pile[1].seat, {}
    local taker = hand.seats[hand.turn]
    taker.tricks = taker.tricks + 1
    if #taker.cards == 0 then score(world) end
  end
  begin_turn(world)
end

parlour:on("connect", show)

game.message("deal", {}, function(player)
  if player.world.data.hand then return false, "A hand is being played." end
  if #player.world:players() < SEATS then return false, "The table is not full yet." end
  deal(player.world)
end)

game.message("play", { card = "integer" }, function(player, message)
  local number, seat = seat_of(player)
  if not seat or number ~= player.world.data.hand.turn then return false, "It is not your turn." end
  for index, card in ipairs(seat.cards) do
    if card == message.card then return play(player.world, index) end
  end
  return false, "You do not hold that card."
end)

game.timer("too-slow", function(world) play(world, 1) end)

local function rank(leaders, total)
  for index, leader in ipairs(leaders) do
    if leader.id == total.id then
      if leader.points >= total.points then return end
      table.remove(leaders, index)
      break
    end
  end
  local place = 1
  while leaders[place] and leaders[place].points >= total.points do place = place + 1 end
  if place > LEADERS then return end
  table.insert(leaders, place, total)
  leaders[LEADERS + 1] = nil
end

-- Of two shards that write a record at once, one is refused. So the board has a handler of its own, where a refusal
-- costs nobody a point, and only makes the timer ring again.
game.timer("publish", function(_, totals)
  local board = game.record("leaderboard").data
  board.leaders = board.leaders or {}
  for _, total in ipairs(totals) do rank(board.leaders, total) end
end)

game.message("leaders", {}, function(player)
  player:send("leaders", game.record("leaderboard").data)
end)
