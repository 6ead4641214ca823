suites += {'browser': [files('browser_test.cpp', 'pane.cpp', 'top_test.cpp'), [browser, jitdump]]}
