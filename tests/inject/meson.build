suites += {'inject': [files('image_test.cpp', 'inject_test.cpp'), inject]}
