# These need no C++ runtime, so the agent compiles them in.
channel_sources = files('ring.cpp', 'socket.cpp')

channel = declare_dependency(
  dependencies: base,
  link_with: static_library('channel', channel_sources, dependencies: base))
