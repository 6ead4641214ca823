suites += {'report': [files('report_test.cpp'), jitdump]}
