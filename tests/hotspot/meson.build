fake_vm = declare_dependency(
  dependencies: hotspot,
  link_with: static_library('fake_vm', 'fake_vm.cpp',
    dependencies: hotspot, override_options: test_options, build_by_default: false))
suites += {'hotspot': [
  files('jvm_test.cpp', 'outside_test.cpp', 'watched_jvm.cpp', '../../recorder/process/process_memory.cpp'),
  [fake_vm, jitdump, symbols]]}
