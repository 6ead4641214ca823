inject_dependencies = [symbols, dependency('boost', version: '>=1.81'), dependency('threads'), xxhash]
inject = declare_dependency(
  dependencies: inject_dependencies,
  link_with: static_library('inject', 'code_mapper.cpp', 'debug_info.cpp', 'dwarf_writer.cpp', 'elf_builder.cpp',
    'image.cpp', 'image_store.cpp', 'inject.cpp', 'output_folder.cpp', dependencies: inject_dependencies))
