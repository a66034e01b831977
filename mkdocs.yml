site_name: spacy_neuralcls
strict: true
# The pages then open from the disk, with no server.
use_directory_urls: false
hooks: [docs/hooks.py]
# The last two are for those who change the code, and CONTRIBUTING.md links to them.
exclude_docs: |
  /hooks.py
  /__pycache__/
  /architecture.md
  /engine.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  # It would be fetched from another site.
  highlightjs: false

markdown_extensions:
  - toc:
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_options: {returns_multiple_items: false}
            docstring_section_style: list
            # Defaults are then shown by their values, and not by their constants' names.
            force_inspection: true
            heading_level: 3
            inherited_members: true
            members: false
            merge_init_into_class: true
            show_bases: false
            show_docstring_raises: false
            show_labels: false
            show_overloads: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - index.md
  - tutorial.md
  - Guides:
      - guides/data.md
      - guides/training.md
      - guides/names.md
      - guides/languages.md
      - guides/evaluating.md
      - guides/improving.md
      - guides/predicting.md
      - guides/deploying.md
      - guides/sharing.md
      - guides/distillation.md
      - guides/sklearn.md
      - guides/spacy.md
      - guides/trees.md
      - guides/language_model.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/components.md
      - reference/architectures.md
      - reference/formats.md
      - reference/methods.md
      - reference/benchmarks.md
