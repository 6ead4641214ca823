product += shared_module('slowagent', 'slow_agent.cpp', cpp_args: guest_arguments, override_options: guest_options)
suites += {'flows': [files('churn_test.cpp', 'flows_test.cpp'), [jitdump]]}
