subdir('page')
report = declare_dependency(
  dependencies: profile,
  link_with: static_library('report',
    'collapsed.cpp', 'quality_text.cpp', 'record_counts.cpp', 'rows.cpp', 'sort_keys.cpp', 'table.cpp',
    'firefox.cpp', 'gzip.cpp', 'pprof.cpp', 'script.cpp', 'script_fields.cpp', 'script_places.cpp',
    'flame_page.cpp', 'flame_timeline.cpp', flame_page,
    dependencies: [arch, profile, dependency('nlohmann_json')]))
