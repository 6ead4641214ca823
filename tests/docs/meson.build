suites += {'docs': [files('manual_test.cpp'), base]}
