# A Linux to grade on, from a Mac or Windows. docs/container.md says how to use it.
FROM python:3.12-slim
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu

RUN apt-get update && apt-get install -y --no-install-recommends libseccomp2 \
    && rm -rf /var/lib/apt/lists/*
# Torch first and for the CPU: the usual build brings gigabytes of CUDA.
COPY constraints.txt /tmp/course/
RUN python -m pip install --no-cache-dir --index-url "$TORCH_INDEX" -c /tmp/course/constraints.txt torch
COPY . /tmp/course
RUN python -m pip install --no-cache-dir -c /tmp/course/constraints.txt "/tmp/course[local]" \
    && rm -rf /tmp/course

WORKDIR /class
CMD ["bash"]
