# Gives the example the header under the name that it has once installed.
configure_file(input: '../client.h', output: 'client.h', copy: true)
