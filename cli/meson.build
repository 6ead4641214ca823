cli_sources = files(
  'annotate.cpp',
  'archive.cpp',
  'buildid_list.cpp',
  'diff.cpp',
  'export.cpp',
  'flame.cpp',
  'gate.cpp',
  'inject.cpp',
  'inputs.cpp',
  'main.cpp',
  'parser.cpp', 'completion.cpp', 'man_pages.cpp', 'usage.cpp',
  'report.cpp',
  'scope_options.cpp',
  'script.cpp',
  'view_options.cpp',
  'record.cpp',
)
cli_dependencies = [base, dependency('CLI11'), gate, inject, recorder, report]
