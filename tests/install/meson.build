suites += {'install': [files('install_test.cpp'), []]}
