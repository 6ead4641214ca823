subdir('page')
# Static, since the shared library would load libxml2 and ICU at each start. Its tar writer needs only zlib.
# GNU ld also wants the compressors of the formats that it then drops. libdw loads those two anyway.
libarchive = [cpp.find_library('archive', static: static, has_headers: 'archive.h'),
  cpp.find_library('bz2'), cpp.find_library('lzma')]
report = declare_dependency(
  dependencies: profile,
  link_with: static_library('report',
    'annotation_text.cpp', 'annotator.cpp', 'compilations.cpp', 'jit_view.cpp', 'method_lookup.cpp',
    'groups.cpp', 'source_finder.cpp',
    'collapsed.cpp', 'quality_text.cpp', 'record_counts.cpp', 'rows.cpp', 'sort_keys.cpp', 'table.cpp',
    'firefox.cpp', 'pprof.cpp', 'script.cpp', 'script_fields.cpp', 'script_places.cpp',
    'build_ids.cpp', 'packer.cpp', 'stream_writer.cpp', 'tar_writer.cpp',
    'comparison.cpp', 'diff.cpp', 'trace_fields.cpp',
    'flame_page.cpp', 'flame_pauses.cpp', 'flame_timeline.cpp', flame_page,
    dependencies: [arch, libarchive, profile, xxhash, dependency('nlohmann_json'),
      dependency('libtraceevent', include_type: 'system')]))
