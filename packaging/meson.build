if meson.can_run_host_binaries()
  product += [
    custom_target(output: 'man1', command: [jitprof, '--man-pages', '@OUTPUT@'],
      install: true, install_dir: get_option('mandir')),
    custom_target(output: 'jitprof', command: [jitprof, '--completion', 'bash'], capture: true,
      install: true, install_dir: get_option('datadir') / 'bash-completion/completions'),
    custom_target(output: '_jitprof', command: [jitprof, '--completion', 'zsh'], capture: true,
      install: true, install_dir: get_option('datadir') / 'zsh/site-functions')]
endif
