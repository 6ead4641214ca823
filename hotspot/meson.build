# These need no C++ runtime, so the agent compiles them in.
hotspot_table_sources = files('code_heaps.cpp', 'vm_flags.cpp', 'vm_layout.cpp')

hotspot = declare_dependency(
  dependencies: base,
  link_with: static_library('hotspot', hotspot_table_sources, 'class_reader.cpp', 'heap_reader.cpp', 'java_threads.cpp',
    'jvm.cpp', 'method_reader.cpp', 'scope_reader.cpp', 'stub_names.cpp', 'vm_counters.cpp', dependencies: base))
