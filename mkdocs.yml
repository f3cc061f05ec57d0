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
  - Tutorials:
      - tutorial-flight-data.md
      - tutorial-research.md
      - gallery.md
  - Manual:
      - input-formats.md
      - fleet-file.md
      - command-line.md
      - reading-results.md
      - prediction.md
      - registration.md
      - long-runs.md
      - coming-from-r.md
      - reference.md
  - Background:
      - method.md
      - validation.md
      - speed.md
      - architecture.md
