perfdata = declare_dependency(
  dependencies: base,
  link_with: static_library('perfdata', 'attr.cpp', 'compression.cpp', 'feature_sections.cpp', 'record_encoder.cpp',
    'record_stream.cpp', 'recording.cpp', 'records.cpp', 'time_conversion.cpp', 'writer.cpp',
    'attr_text.cpp', 'event_names.cpp', 'tracing_data.cpp',
    dependencies: [base, zstd]))
