login_dependencies = [common, dependency('icu-i18n'), dependency('libcrypto'), dependency('libjwt')]
login_library = static_library('login',
  'attempt.c',
  'holder.c',
  'identity.c',
  'likeness.c',
  'password.c',
  dependencies: login_dependencies)
login = declare_dependency(link_with: login_library, dependencies: login_dependencies)
