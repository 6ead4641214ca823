suites += {'browser': [files('browser_test.cpp', 'pane.cpp'), [browser, jitdump]]}
