suites += {'jitdump': [files('dump_test.cpp', 'side_test.cpp'), jitdump]}
