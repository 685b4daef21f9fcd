scdoc = find_program('scdoc', required: get_option('man'))

pages = ['libzebind.3', 'zebinctl.1', 'zebinctl-job.5', 'zebind.8', 'zebind.yaml.5']

foreach page : scdoc.found() ? pages : []
  custom_target(
    input: page + '.scd',
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
  )
endforeach
