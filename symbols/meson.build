symbols_dependencies = [arch, base, jitdump, perfdata, libdw, libelf, xxhash, dependency('threads'), dependency('zlib'),
  dependency('libdeflate', static: static)]
symbols = declare_dependency(
  dependencies: symbols_dependencies,
  link_with: static_library('symbols',
    'caller_cache.cpp', 'debug_info.cpp', 'dump_finder.cpp', 'elf_file.cpp', 'frame.cpp', 'jit_dump.cpp', 'jit_frames.cpp',
    'kallsyms.cpp', 'kernel_frames.cpp', 'names.cpp', 'native_frames.cpp', 'process_table.cpp', 'resolver.cpp',
    'running_kernel.cpp', 'scope_repair.cpp', 'symbol_table.cpp', 'timeline.cpp',
    'dwarf_sections.cpp', 'library_file.cpp', 'perf_map.cpp', 'symbol_store.cpp',
    dependencies: symbols_dependencies))
