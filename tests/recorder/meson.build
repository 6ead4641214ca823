suites += {'recorder': [files('command_test.cpp', 'events_test.cpp', 'jar_manifest_test.cpp', 'output_test.cpp'), [recorder]]}
