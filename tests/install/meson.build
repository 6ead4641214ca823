product += shared_module('glibc_names', 'glibc_names.cpp', override_options: guest_options, link_args: '-nostdlib')
suites += {'install': [files('install_test.cpp', 'libc_test.cpp', 'manuals_test.cpp'), []]}
