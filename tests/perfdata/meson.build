suites += {'perfdata': [files('file_test.cpp', 'records_test.cpp'), perfdata]}
