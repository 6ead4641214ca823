base = declare_dependency(
  include_directories: root,
  dependencies: [fmt, dependency('threads')],
  link_with: static_library('base', 'error.cpp', 'file.cpp', 'progress.cpp', 'text.cpp', 'zip_archive.cpp',
    include_directories: root, dependencies: [fmt, dependency('minizip', static: static)]))
