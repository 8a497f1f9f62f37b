# The book's settings, read by `likeliest book`. See book/guide/publishing.md.
title: Likeliest
project: Likeliest
author: The Likeliest project
copyright: ""
logo: book/_static/logo.svg

html:
  # Where the book is published, such as https://example.org/course/. Feedback pages and
  # downloaded lectures link to it.
  baseurl: ""
  favicon: book/_static/logo.svg
  home_page_in_navbar: false

execute:
  timeout: 120  # seconds for one cell

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath, smartquotes]

latex:
  use_jupyterbook_latex: false

bibtex_bibfiles: [book/references.bib]

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx_exercise
    - sphinx_proof
    - likeliest.site.extension
  recursive_update: true
  config:
    language: en_GB
    html_static_path: [book/_static]
    html_show_copyright: false
    html_copy_source: false
    myst_heading_anchors: 3
    myst_ref_domains: [std, math, prf]  # so a label may share its name with a documented method
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    autodoc_member_order: bysource
    autodoc_typehints: none
    numfig_format: {figure: "Figure\_%s", table: "Table\_%s"}  # \_ is a no-break space
    math_eqref_format: "({number})"
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    html_theme_options:
      navbar_persistent: []  # with the theme's default, the phone menu does not open
      use_download_button: false
      use_fullscreen_button: false
      search_bar_text: Search the book
      logo: {text: Likeliest, alt_text: ""}
      pygments_light_style: a11y-high-contrast-light
      pygments_dark_style: a11y-high-contrast-dark
