# The agent for musl. It is built at musl/libprofjvmti.so beside the other, where record looks for it.
machine = host_machine.cpu_family()
sysroot = meson.get_external_property('sys_root', '')
musl_headers = sysroot + '/usr/include/@0@-linux-musl'.format(machine)
musl_libraries = sysroot + '/usr/lib/@0@-linux-musl'.format(machine)
has_musl = get_option('musl').require(fs.is_dir(musl_headers), error_message: 'install musl-dev').allowed()
if not has_musl
  subdir_done()
endif

# -isysroot takes glibc's headers off the search path, and the last two folders bring the kernel's back.
musl_arguments = [guest_arguments, '-include', 'musl/prelude.h', '-isysroot', musl_headers,
  '-idirafter' + musl_headers, '-idirafter' + sysroot + '/usr/include',
  '-idirafter@0@/usr/include/@1@-linux-gnu'.format(sysroot, machine)]
musl_link_arguments = ['-B' + musl_libraries, '-L' + musl_libraries, '-lc']

product += shared_library('profjvmti', agent_sources,
  include_directories: root, cpp_args: musl_arguments, override_options: guest_options, gnu_symbol_visibility: 'hidden',
  link_args: [musl_link_arguments, agent_link_arguments], link_depends: agent_exports,
  install: true, install_dir: 'lib/jitprof/musl')
