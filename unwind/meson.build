unwind_dependencies = [arch, hotspot, perfdata, symbols]
unwind = declare_dependency(
  dependencies: unwind_dependencies,
  link_with: static_library('unwind',
    'code_map.cpp',
    'offline_unwinder.cpp',
    'walker.cpp',
    'x86_64_continuations.cpp',
    'x86_64_frames.cpp',
    'x86_64_native.cpp',
    'x86_64_replay.cpp',
    'x86_64_steps.cpp',
    dependencies: unwind_dependencies))
