arch_dependencies = [base, cpp.find_library('Zydis')]
arch = declare_dependency(
  dependencies: arch_dependencies,
  link_with: static_library('arch', 'decoder.cpp', 'disassembly.cpp', 'effects.cpp', 'exit_path.cpp',
    'frame_depth.cpp', 'stretches.cpp', dependencies: arch_dependencies))
