# conda env create -f environment.yml && conda activate transformer-course && transformer-course start
# To grade as well, then run: pip install -e ".[local]"
name: transformer-course
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch>=2.9
  - cmudict
  - huggingface_hub
  - jupyterlab>=4.2,<5
  - matplotlib-base
  - msgspec
  - numpy>=2
  - psutil
  - pysoundfile
  - safetensors
  - soxr-python
  - tokenizers<1
  - tqdm
  - pip
  - pip:
      - -e .
