profile = declare_dependency(
  dependencies: symbols,
  link_with: static_library('profile', 'builder.cpp', 'filter.cpp', 'load.cpp', 'quality.cpp', 'totals.cpp',
    dependencies: [symbols, xxhash]))
