recorder_dependencies = [channel, hotspot, jitdump, perfdata, symbols]
recorder = declare_dependency(
  dependencies: recorder_dependencies,
  link_with: static_library('recorder',
    'agent_hub.cpp',
    'agent_loading.cpp',
    'command.cpp',
    'dump_files.cpp',
    'event_opener.cpp',
    'event_spec.cpp',
    'file_writer.cpp',
    'jvm_watch.cpp',
    'kernel_events.cpp',
    'kernel_ring.cpp',
    'output_place.cpp',
    'process_times.cpp',
    'session.cpp',
    cpp_args: version_argument,
    dependencies: recorder_dependencies))
