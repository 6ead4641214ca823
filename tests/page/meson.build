suites += {'page': [files('page_test.cpp'), [jitdump, report]]}
