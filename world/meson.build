subdir('map')

world_library = static_library('world',
  'game/game.c',
  'shard/commands.c',
  'shard/commit.c',
  'shard/entity.c',
  'shard/handover.c',
  'shard/output.c',
  'shard/player.c',
  'shard/positions.c',
  'shard/presence.c',
  'shard/requests.c',
  'shard/shard.c',
  'shard/survey.c',
  'shard/view.c',
  'shard/walk.c',
  'shard/world.c',
  'social/chat.c',
  'social/party.c',
  'social/social.c',
  dependencies: [common, maps])
world = declare_dependency(link_with: world_library, dependencies: [common, maps])

install_subdir('demo', install_dir: get_option('datadir') / 'gatehold')
