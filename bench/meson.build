bench_libraries = []
foreach name : ['empty_agent', 'empty_heap_sampler', 'exit_probe']
  bench_libraries += shared_module(name, 'native' / name + '.cpp',
    cpp_args: guest_arguments, override_options: guest_options, build_by_default: false)
endforeach
bench_libraries += executable('enlarge', 'native/enlarge.cpp', dependencies: symbols, build_by_default: false)
without_perf_events = executable('without_perf_events', 'native/without_perf_events.cpp',
  override_options: 'b_sanitize=none', build_by_default: false)
bench_libraries += without_perf_events
alias_target('bench-libraries', bench_libraries)
