suites += {'page': [files('page_test.cpp'), [gate, jitdump, report]]}
