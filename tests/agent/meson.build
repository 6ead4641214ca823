suites += {'agent': [files('description_test.cpp', 'harmless_test.cpp', '../../agent/safe_versions.cpp'), [jitdump]]}
