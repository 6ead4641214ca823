# Tests spend their time in the product and in JVMs, so they are compiled for build speed.
test_options = ['optimization=0']

test_support = declare_dependency(
  dependencies: perfdata,
  compile_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  link_with: static_library('test_support', 'support/main.cpp', 'support/jdks.cpp', 'support/shell.cpp',
    'support/recording_builder.cpp', 'support/stacks.cpp',
    cpp_args: ['-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
               '-DBUILD_ROOT="@0@"'.format(meson.project_build_root())],
    dependencies: base, override_options: test_options, build_by_default: false))

# Each folder adds NAME: [sources, dependencies], which becomes the program tests/NAME_tests.
suites = {}
subdir('base')
subdir('jitdump')
subdir('perfdata')
subdir('symbols')
subdir('profile')
subdir('inject')
subdir('report')
subdir('gate')
subdir('browser')
subdir('page')
subdir('channel')
subdir('agent')
subdir('recorder')
subdir('events')
subdir('hotspot')
subdir('unwind')
subdir('flows')
subdir('stacks')
subdir('production')
subdir('docs')
subdir('install')
subdir('foreign')
subdir('fuzz')

foreach name, suite : suites
  program = executable(name + '_tests', suite[0],
    dependencies: [test_support, suite[1]], override_options: test_options, build_by_default: false)
  # Meson would otherwise pick a random MALLOC_PERTURB_, which JVMs and perf inherit.
  test(name, program, depends: product, timeout: 900, env: {'MALLOC_PERTURB_': '0'})
endforeach
