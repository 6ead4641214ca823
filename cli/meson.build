cli_sources = files(
  'inject.cpp',
  'main.cpp',
  'parser.cpp',
  'record.cpp',
)
cli_dependencies = [base, dependency('CLI11'), inject, recorder, report]
