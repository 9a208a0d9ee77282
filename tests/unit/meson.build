unit_tests = [
  'frame',
  'link',
  'queue',
  'uid',
  'vectors',
]
foreach name : unit_tests
  test(name, executable(name + '_test', name + '_test.c', c_args: test_paths, dependencies: [suite, client]), suite: 'unit')
endforeach

# Sanitizers do not mix, so only the ordinary build has this one.
thread_sanitizer = get_option('b_sanitize') == 'none' and not get_option('fuzz') ? ['-fsanitize=thread'] : []
test('queue threads',
  executable('queue_threads_test', 'queue_threads_test.c', '../../common/queue.c', include_directories: root,
    c_args: thread_sanitizer, link_args: thread_sanitizer, dependencies: threads),
  suite: 'unit', timeout: 180)
