suites += {'report': [files('annotate_test.cpp', 'export_test.cpp', 'jit_view_test.cpp', 'diff_test.cpp', 'report_test.cpp',
  'archive_test.cpp', 'limits_test.cpp', 'many_recordings_test.cpp', 'stored_recording_test.cpp'), [jitdump, zstd]]}
