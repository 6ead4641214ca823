# Each module comes after those that it imports.
flame_page = custom_target(
  input: ['page.html', 'style.css',
    'dom.js', 'profile.js', 'text.js', 'state.js', 'call_tree.js', 'selection.js', 'boxes.js', 'totals.js', 'widgets.js',
    'changes.js', 'comparison.js',
    'graph_painter.js', 'graph.js', 'timeline.js', 'method_table.js', 'method_detail.js', 'thread_menu.js',
    'controls.js', 'main.js'],
  output: 'empty_flame_page.cpp',
  command: [find_program('python3'), files('embed.py'), '@OUTPUT@', '@INPUT@'])
