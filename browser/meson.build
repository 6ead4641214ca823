# Linked statically, ncurses costs the other verbs nothing at start-up.
browser_dependencies = [dependency('ncursesw', static: static), profile, recorder, report]
browser = declare_dependency(
  dependencies: browser_dependencies,
  link_with: static_library('browser',
    'annotations.cpp', 'browser.cpp', 'cells.cpp', 'fatal_signals.cpp', 'history.cpp', 'outline.cpp',
    'outline_text.cpp', 'page.cpp', 'recorded.cpp', 'terminal.cpp',
    'background_recorder.cpp', 'recent_chunks.cpp', 'top.cpp',
    dependencies: browser_dependencies))
