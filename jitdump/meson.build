# These need no C++ runtime, so the agent compiles them in.
jitdump_writer_sources = files('code_writer.cpp', 'dump_writer.cpp', 'java_names.cpp')

jitdump = declare_dependency(
  dependencies: base,
  link_with: static_library('jitdump', jitdump_writer_sources, 'dump_reader.cpp', 'line_rows.cpp', 'side_reader.cpp',
    'gc_pauses.cpp', 'summary.cpp', dependencies: [base, dependency('nlohmann_json')]))
