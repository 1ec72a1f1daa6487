site_name: labelparse
site_description: Read a language model's reply as a label, and measure how much a score depends on the parser.
use_directory_urls: false # so that the site can be opened from a folder
exclude_docs: hooks.py
extra_css: [style.css]
hooks: [docs/hooks.py]

theme:
  name: readthedocs
  highlightjs: false # It would be fetched from another site.
  navigation_depth: 3

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How-to:
      - Parse replies: parser.md
      - Read your files: files.md
      - Score and report: report.md
      - Validate a score: validation.md
      - Judges, ratings and votes: judges.md
      - Collect replies: collect.md
      - Use hosted models: hosted.md
      - Study prompts: studies.md
      - Re-score with a model: rescoring.md
      - Use with other tools: integrations.md
      - Reward a model in RL: rewards.md
      - Test a parser: testing.md
  - Reference:
      - Python API: api.md
      - Commands: commands.md
      - Architecture: architecture.md
  - Methods:
      - Statistics: statistics.md
      - Accuracy: accuracy.md
      - Model card: model-card.md
      - Performance: performance.md
      - Findings: findings.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            filters: ["!^_", "^__call__$"]
            docstring_section_style: list
