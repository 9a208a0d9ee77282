std = 'lua54'
max_line_length = 120

-- Redis runs these as Lua 5.1, joined into one library by common/functions/bundle.
files['common/functions'] = {
  std = 'lua51',
  globals = { 'lib', 'define' },
  read_globals = { 'redis', 'cjson', 'VERSION' },
}
files['.luacheckrc'] = { std = '+luacheckrc' }
