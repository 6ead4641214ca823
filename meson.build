project('jitprof', 'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'optimization=2', 'debug=false', 'warning_level=2', 'werror=true'])

cpp = meson.get_compiler('cpp')
fs = import('fs')
root = include_directories('.')
version_argument = '-DJITPROF_VERSION="@0@"'.format(meson.project_version())
# Designated initializers leave members at their defaults on purpose.
add_project_arguments('-Wshadow', '-Wno-missing-field-initializers', language: 'cpp')

# Loading shared libraries was a quarter of a run on a small recording. Those under the LGPL stay shared, so that they
# can be replaced. The sanitizers need the shared libstdc++, and only g++ can compile base/fmt_library.cpp.
static = get_option('static') and get_option('b_sanitize') == 'none' and cpp.get_id() == 'gcc'

fmt = dependency('fmt')
libdw = dependency('libdw')
libelf = dependency('libelf')
re2 = dependency('re2', static: static)
xxhash = dependency('libxxhash', static: static)
zstd = dependency('libzstd', static: static)

# Lowest row first: a folder uses only those before it.
subdir('base')
subdir('jitdump')
subdir('perfdata')
subdir('channel')
subdir('arch')
subdir('hotspot')
subdir('symbols')
subdir('unwind')
subdir('profile')
subdir('inject')
subdir('report')
subdir('agent')
subdir('recorder')
subdir('counting')
subdir('gate')
subdir('browser')
subdir('cli')

if static
  cli_dependencies += declare_dependency(
    link_args: ['-static-libgcc', '-static-libstdc++', '-Wl,--gc-sections'],
    link_whole: static_library('fmt', 'base/fmt_library.cpp',
      cpp_args: ['-fkeep-inline-functions', '-ffunction-sections'], dependencies: fmt))
endif

jitprof = executable('jitprof', cli_sources,
  cpp_args: version_argument,
  dependencies: cli_dependencies,
  install: true)

# record looks for these two beside itself and in ../lib/jitprof, so an installed tree can be moved.
agent = shared_library('profjvmti', agent_sources,
  cpp_args: guest_arguments, override_options: guest_options, gnu_symbol_visibility: 'hidden',
  link_args: [glibc_link_arguments, agent_link_arguments], link_depends: [agent_exports, old_glibc],
  install: true, install_dir: 'lib/jitprof')
launcher_hook = shared_module('proflaunch', launcher_hook_sources,
  cpp_args: guest_arguments, override_options: guest_options, gnu_symbol_visibility: 'hidden',
  link_args: ['-nostdlib', '-Wl,-z,lazy'],
  install: true, install_dir: 'lib/jitprof')
product = [jitprof, agent, launcher_hook]
alias_target('product', product)

# What is only installed is not part of "product", which is built all day.
subdir('musl')
subdir('packaging')
alias_target('installed', product)

subdir('bench')

if get_option('tests')
  subdir('tests')
endif
