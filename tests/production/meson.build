product += without_perf_events
suites += {'production': [
  files('attach_test.cpp', 'chunks_test.cpp', 'containers_test.cpp', 'faults_test.cpp', 'java_events_test.cpp',
    'service.cpp', 'timers_test.cpp', 'wall_test.cpp'),
  [base, jitdump]]}
