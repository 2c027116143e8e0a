# `make docs` builds the manual into build/site, and fails on a link or anchor that leads nowhere.
site_name: Sunfleck
site_description: Write, run, check and time tile-accelerator kernels on an ordinary computer
site_dir: build/site
hooks: [scripts/site_pages.py]
watch: [README.md]

theme:
  name: material
  font: false  # The site loads nothing from other hosts.
  icon:
    logo: material/white-balance-sunny
  features: [navigation.footer, navigation.sections, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: teal}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal}
extra_css: [site.css]

plugins:
  - search:
      # So that `noc_async_read` is found in `noc_async_read(source, …)`, and `Reader` in `km::Reader`.
      separator: '[\s,:;.()<>=/"\[\]]+'

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

not_in_nav: /project/

nav:
  - Overview: index.md
  - Start:
      - With Komorebi: start-komorebi.md
      - With ttnn or tt-metal: start-ttnn.md
      - With Ascend: start-ascend.md
      - What runs unchanged: compatibility.md
      - When to use something else: alternatives.md
  - Run what you have:
      - Komorebi programs: host.md
      - ttnn scripts: ttnn.md
      - tt-metal kernels: launch.md
      - AscendC and CATLASS: ascendc.md
  - Find a bug:
      - Checks: checks.md
      - Checks on Ascend: ascend-checks.md
      - Debugging with gdb: debugging.md
  - Make it faster:
      - Profiling: profiling.md
      - What if: what-if.md
      - Tuning: tuning.md
      - Notebooks: notebooks.md
  - Put it in CI: ci.md
  - Write for the Blackhole:
      - A program, step by step: tutorial.md
      - Kernels: kernels.md
      - Compute: compute.md
      - Cores talking to cores: talk.md
      - Graphs and streams: graphs.md
      - Threads: threads.md
      - Overlays: overlays.md
      - Going on after a hang: recovery.md
      - Several cards: islands.md
  - Use ready-made kernels:
      - Matmul: matmul.md
      - Attention and decoding: workloads.md
      - Block MMAD templates: block-mmad.md
  - Judge the figures:
      - The Blackhole's time: timing.md
      - The Atlas A2 and its time: ascend.md
      - Wall time: performance.md
  - Look up:
      - Commands and settings: settings.md
      - Rules: rules.md
      - Komorebi's calls: komorebi-api.md
      - tt-metal's calls: kernel-api.md
      - AscendC's calls: ascendc-api.md
      - Changelog: project/CHANGELOG.md
  - Work on Sunfleck:
      - Architecture: architecture.md
      - Contributing: contributing.md
