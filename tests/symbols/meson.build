suites += {'symbols': [files('resolver_test.cpp', 'timeline_test.cpp'), symbols]}
