product += executable('without_perf_events', 'without_perf_events.cpp', override_options: 'b_sanitize=none')
suites += {'production': [files('attach_test.cpp', 'chunks_test.cpp', 'service.cpp', 'timers_test.cpp'), base]}
