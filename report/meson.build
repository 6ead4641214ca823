subdir('page')
report = declare_dependency(
  dependencies: profile,
  link_with: static_library('report',
    'annotation_text.cpp', 'annotator.cpp', 'compilations.cpp', 'jit_view.cpp', 'method_lookup.cpp',
    'source_archive.cpp', 'source_finder.cpp',
    'collapsed.cpp', 'quality_text.cpp', 'record_counts.cpp', 'rows.cpp', 'sort_keys.cpp', 'table.cpp',
    'firefox.cpp', 'gzip.cpp', 'pprof.cpp', 'script.cpp', 'script_fields.cpp', 'script_places.cpp',
    'comparison.cpp', 'diff.cpp',
    'flame_page.cpp', 'flame_timeline.cpp', flame_page,
    dependencies: [arch, profile, dependency('minizip', static: static), dependency('nlohmann_json')]))
