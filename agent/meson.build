jdk = get_option('jdk')
if jdk == ''
  javac = run_command('realpath', find_program('javac').full_path(), check: true).stdout().strip()
  jdk = fs.parent(fs.parent(javac))
endif

# Both libraries run inside other people's processes: no C++ runtime, no sanitizer's, and nothing exported by chance.
guest_arguments = ['-fno-exceptions', '-fno-rtti', '-fno-threadsafe-statics', '-ffunction-sections',
  '-U_GLIBCXX_ASSERTIONS', '-isystem' + jdk / 'include', '-isystem' + jdk / 'include/linux']
# Offsets have 64 bits anyway. Meson's definition would only turn fcntl into fcntl64, which is new in glibc 2.28.
guest_arguments += '-U_FILE_OFFSET_BITS'
# Unoptimized or with assertions, the standard library's headers call into that runtime.
guest_options = ['b_sanitize=none', 'b_coverage=false', 'optimization=2']

agent_exports = files('exports.map')
agent_sources = [jitdump_writer_sources, channel_sources, hotspot_table_sources, files(
  'agent.cpp',
  'code_describer.cpp',
  'code_events.cpp',
  'code_lifetimes.cpp',
  'code_output.cpp',
  'dump_folder.cpp',
  'generation_copier.cpp',
  'java_events.cpp',
  'java_samples.cpp',
  'options.cpp',
  'park_wrapper.cpp',
  'recorder_link.cpp',
  'safe_versions.cpp',
  'size_cap.cpp',
  'survivors.cpp',
  'thread_events.cpp',
  'thread_names.cpp',
  'thread_timers.cpp',
  'visit.cpp',
  'vm_access.cpp',
)]
agent_link_arguments = ['-nodefaultlibs', '-lgcc', '-Wl,--gc-sections', '-Wl,-z,nodelete',
  '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map']

# Only the linker reads these. Their files have other names than the real libraries, so no search path can find them.
old_glibc = []
foreach name, soname : {'dl': 'libdl.so.2', 'pthread': 'libpthread.so.0'}
  old_glibc += shared_module('old_' + name, 'old_glibc' / name + '.cpp',
    cpp_args: '-fno-builtin', override_options: guest_options, link_args: ['-nostdlib', '-Wl,-soname,' + soname])
endforeach
glibc_link_arguments = [old_glibc[0].full_path(), old_glibc[1].full_path(), '-lc']

launcher_hook_sources = files('launcher_hook.cpp')
