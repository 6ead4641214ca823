suites += {'agent': [
  files('cap_test.cpp', 'description_test.cpp', 'harmless_test.cpp', '../../agent/dump_folder.cpp',
    '../../agent/generation_copier.cpp', '../../agent/options.cpp', '../../agent/safe_versions.cpp',
    '../../agent/size_cap.cpp', '../../agent/survivors.cpp'),
  [jitdump, symbols]]}
