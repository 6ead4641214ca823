fuzz_dependencies = [inject, profile]
suites += {'fuzz': [files('fuzz_test.cpp', 'targets.cpp'), fuzz_dependencies]}

# It links only in the build that scripts/fuzz configures.
executable('fuzzer', 'fuzzer.cpp', 'targets.cpp', '../support/recording_builder.cpp',
  dependencies: fuzz_dependencies, link_args: '-fsanitize=fuzzer', override_options: test_options,
  build_by_default: false)
