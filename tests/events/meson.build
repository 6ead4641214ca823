suites += {'events': [files('scope_test.cpp', 'stat_test.cpp', 'syntax_test.cpp', 'tracepoints_test.cpp'), [counting]]}
