symbols_dependencies = [base, jitdump, perfdata, libdw, libelf]
symbols = declare_dependency(
  dependencies: symbols_dependencies,
  link_with: static_library('symbols',
    'dump_finder.cpp', 'elf_file.cpp', 'jit_dump.cpp', 'process_table.cpp',
    'running_kernel.cpp', 'timeline.cpp',
    dependencies: symbols_dependencies))
