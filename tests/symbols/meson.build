suites += {'symbols': [files('resolver_test.cpp', 'scope_repair_test.cpp', 'timeline_test.cpp'), symbols]}
