soft_sources += files()
