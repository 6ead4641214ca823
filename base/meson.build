base = declare_dependency(
  include_directories: root,
  dependencies: fmt,
  link_with: static_library('base', 'error.cpp', 'file.cpp', 'text.cpp',
    include_directories: root, dependencies: fmt))
