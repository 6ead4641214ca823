cli_sources = files(
  'main.cpp',
  'parser.cpp',
)
cli_dependencies = [base, dependency('CLI11'), inject, report]
