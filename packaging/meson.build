if meson.can_run_host_binaries()
  product += [
    custom_target(output: 'man1', command: [jitprof, '--man-pages', '@OUTPUT@'],
      install: true, install_dir: get_option('mandir')),
    custom_target(output: 'jitprof', command: [jitprof, '--completion', 'bash'], capture: true,
      install: true, install_dir: get_option('datadir') / 'bash-completion/completions'),
    custom_target(output: '_jitprof', command: [jitprof, '--completion', 'zsh'], capture: true,
      install: true, install_dir: get_option('datadir') / 'zsh/site-functions')]
endif

documents = get_option('datadir') / 'doc/jitprof'
install_data('../CHANGELOG.md', '../LICENSE', '../README.md', install_dir: documents)
install_subdir('../docs', install_dir: documents / 'docs', strip_directory: true)

if has_musl
  executable('starter', 'starter.cpp',
    include_directories: root, cpp_args: musl_arguments, override_options: guest_options,
    link_args: ['-static-pie', '-nodefaultlibs', musl_link_arguments, '-lgcc'], build_by_default: false)
endif
