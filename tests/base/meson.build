suites += {'base': [files('cursor_test.cpp', 'file_test.cpp'), []]}
