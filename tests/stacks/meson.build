product += shared_module('natives', 'natives.cpp',
  cpp_args: [guest_arguments, '-fomit-frame-pointer'], override_options: guest_options)
suites += {'stacks': [
  files('call_graph_test.cpp', 'known_points_test.cpp', 'limits_test.cpp', 'recorded.cpp'), profile]}
