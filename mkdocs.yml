site_name: fdaselect
theme:
  name: readthedocs
  highlightjs: false
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            merge_init_into_class: true
            docstring_style: numpy
            docstring_options:
              warn_missing_types: false
markdown_extensions:
  - pymdownx.snippets:
      check_paths: true
  - pymdownx.superfences
  - toc:
      permalink: true
validation:
  anchors: warn
nav:
  - index.md
  - For flight analysts:
      - tutorial-flight-data.md
      - fleet-file.md
      - screening.md
      - long-runs.md
  - For researchers:
      - tutorial-research.md
      - gallery.md
      - registration.md
      - coming-from-r.md
  - The answer:
      - reading-results.md
      - prediction.md
  - Reference:
      - input-formats.md
      - command-line.md
      - reference.md
      - method.md
      - validation.md
      - speed.md
      - architecture.md
