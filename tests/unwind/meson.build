suites += {'unwind': [files('java_frames_test.cpp', 'native_frames_test.cpp'), [fake_vm, recorder]]}
