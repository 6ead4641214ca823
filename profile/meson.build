profile = declare_dependency(
  dependencies: [symbols, unwind],
  link_with: static_library('profile', 'builder.cpp', 'filter.cpp', 'load.cpp', 'machines.cpp', 'recording_reader.cpp',
    'idle.cpp', 'merger.cpp',
    'activity.cpp', 'code_profile.cpp',
    'stable_names.cpp', 'quality.cpp', 'totals.cpp',
    dependencies: [re2, symbols, unwind]))
