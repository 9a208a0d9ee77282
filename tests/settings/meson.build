test('settings', executable('settings_test', 'settings_test.c', dependencies: harness), suite: 'unit')

settings_page = [find_program('page'), executable('settings_table', 'table.c', dependencies: suite)]
test('settings page', settings_page[0], args: [settings_page[1], '--check'], suite: 'unit')
run_target('settings-page', command: settings_page)
