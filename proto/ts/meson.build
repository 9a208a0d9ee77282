# What the pages need. A page is a folder with index.html, main.ts and style.css, named in `pages` in the top
# meson.build.
node = find_program('node')
typescript = custom_target('typescript', output: 'prepared', capture: true,
  depend_files: [proto_files, 'package-lock.json'], command: [find_program('prepare'), 'build'])
bundle_page = [node, files('bundle.js')]
