counting_dependencies = [profile, recorder]
counting = declare_dependency(
  dependencies: counting_dependencies,
  link_with: static_library('counting', 'counters.cpp', 'ended_threads.cpp', 'figures.cpp', 'formats.cpp', 'run.cpp',
    dependencies: [counting_dependencies, dependency('nlohmann_json')]))
