suites += {'foreign': [files('corpus_test.cpp', 'runtimes_test.cpp', 'stacks_test.cpp'),
                       [jitdump, dependency('nlohmann_json')]]}
