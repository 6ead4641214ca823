suites += {'gate': [files('judge_test.cpp', 'launch_test.cpp', 'reading_test.cpp'), [gate]]}
