cli_sources = files(
  'export.cpp',
  'flame.cpp',
  'inject.cpp',
  'main.cpp',
  'parser.cpp',
  'report.cpp',
  'script.cpp',
  'view_options.cpp',
  'record.cpp',
)
cli_dependencies = [base, dependency('CLI11'), inject, recorder, report]
