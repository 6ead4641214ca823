suites += {'channel': [files('channel_test.cpp'), [channel, dependency('threads')]]}
