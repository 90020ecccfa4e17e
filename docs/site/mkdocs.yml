# cmake/bootstrap.sh manual builds this. Any warning fails the build.
site_name: weft
docs_dir: ..
site_dir: ../../build/manual
use_directory_urls: false
strict: true
hooks: [hooks.py]
extra_css: [site/site.css]
exclude_docs: |
  /site/*
  !/site/site.css
not_in_nav: |
  /api/*
  /source/*
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.tabs, search.suggest]

# Names such as `where`, `any` and `to` are functions here, so the search keeps stop words and stems nothing.
plugins:
  - search:
      pipeline: [trimmer]
      separator: '[\s,:!=\[\]()<>{}"`/;&]+|\.(?!\d)'

markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

nav:
  - Home: index.md
  - Install:
      - install/getting_started.md
      - install/building.md
      - install/platforms.md
      - CHANGELOG.md
  - Guide:
      - guide/arrays.md
      - guide/camera_pipeline.md
      - guide/first_model.md
      - More examples:
          - guide/networks.md
          - guide/mpi.md
  - Reference:
      - reference/tensors.md
      - reference/expressions.md
      - reference/numerics.md
      - reference/backends.md
      - reference/opencl.md
      - reference/operators.md
      - Array functions:
          - reference/math.md
          - reference/reductions.md
          - reference/shapes.md
          - reference/indexing.md
          - reference/sorting.md
          - reference/random.md
          - reference/complex.md
          - reference/products.md
          - reference/fft.md
          - reference/linalg.md
      - Images:
          - reference/images.md
          - reference/image_pixels.md
          - reference/image_filters.md
          - reference/image_geometry.md
          - reference/image_features.md
          - reference/image_regions.md
      - Networks:
          - reference/models.md
          - reference/onnx.md
          - reference/tflite.md
          - layers.md
          - reference/convolutions.md
          - reference/detection.md
          - reference/quantization.md
      - reference/files.md
      - reference/interop.md
  - API:
      - reference/signatures.md
      - weft: api/weft.md
      - weft::image: api/image.md
      - weft::nn: api/nn.md
      - weft::fft: api/fft.md
      - weft::linalg: api/linalg.md
      - weft::random: api/random.md
      - weft::opencl: api/opencl.md
  - Coming from:
      - NumPy: from_numpy.md
      - OpenCV: migrating/from_opencv.md
      - ACL and Arm NN: migrating/from_acl.md
      - ONNX Runtime and LiteRT: migrating/from_onnx_runtime.md
  - Shipping:
      - shipping/shipping.md
      - shipping/real_time.md
      - shipping/safety.md
  - Performance: performance.md
  - Internals:
      - architecture.md
      - internals/testing.md
