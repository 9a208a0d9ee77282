manual = custom_target('gatehold.1', output: 'gatehold.1', capture: true, command: [find_program('manual'), gatehold],
  depend_files: 'manual', install: true, install_dir: get_option('mandir') / 'man1')

install_data('gatehold.ini', install_dir: get_option('datadir') / 'gatehold')
install_data('systemd/gatehold.service', 'systemd/gatehold-admin.service', install_dir: 'lib/systemd/system')
foreach role, what : {'gateway': 'gateway', 'login': 'login process', 'world': 'world shard'}
  configure_file(input: 'systemd/server.service.in', output: 'gatehold-' + role + '@.service',
    configuration: {'role': role, 'what': what}, install_dir: 'lib/systemd/system')
endforeach
