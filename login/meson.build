login_library = static_library('login',
  'attempt.c',
  'holder.c',
  'password.c',
  dependencies: common)
login = declare_dependency(link_with: login_library, dependencies: common)
