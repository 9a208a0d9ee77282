std = 'lua54'
max_line_length = 120

-- Redis runs these as Lua 5.1, joined into one library by common/functions/bundle.
files['common/functions'] = {
  std = 'lua51',
  globals = { 'lib', 'define' },
  read_globals = { 'redis', 'cjson', 'VERSION' },
}
for _, folder in ipairs({
  'world/demo', 'world/examples', 'world/template', 'tests/bench', 'tests/rules', 'tests/chaos/bazaar',
}) do
  files[folder] = { read_globals = { 'game' } }
end
files['.luacheckrc'] = { std = '+luacheckrc' }
