suites += {'profile': [files('profile_test.cpp'), profile]}
