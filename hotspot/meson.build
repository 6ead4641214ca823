# These need no C++ runtime, so the agent compiles them in.
hotspot_table_sources = files('code_heaps.cpp', 'vm_layout.cpp')

hotspot = declare_dependency(
  dependencies: base,
  link_with: static_library('hotspot', hotspot_table_sources, 'jvm.cpp', 'method_reader.cpp', dependencies: base))
