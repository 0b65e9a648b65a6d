#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image. The variables are for trying it elsewhere.
set -euo pipefail
umask 022
source="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"
prefix="${AUTOGRADER_PREFIX:-/opt/transformer-course}"
torch_index="${TORCH_INDEX-https://download.pytorch.org/whl/cpu}"

install_debs() {
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y "$@"
}

[[ "$(PATH="$PATH:/sbin" ldconfig -p)" == *libseccomp.so.2* ]] || install_debs libseccomp2

if [[ ! -x "$prefix/venv/bin/python" ]]; then
    if python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        python3 -m venv "$prefix/venv"
    else
        # Ubuntu 22.04 has Python 3.10, and uv fetches a newer one.
        python3 -m pip --version || install_debs python3-pip
        python3 -m pip install --target "$prefix/uv" uv
        UV_PYTHON_INSTALL_DIR="$prefix/python" "$prefix/uv/bin/uv" venv --seed --python 3.12 "$prefix/venv"
    fi
fi

python="$prefix/venv/bin/python"
# Torch first and for the CPU: the usual build brings gigabytes of CUDA, and takes more memory.
"$python" -m pip install --no-cache-dir ${torch_index:+--index-url "$torch_index"} -r "$source/torch.txt"
wheels=("$source"/*.whl)
"$python" -m pip install --no-cache-dir "${wheels[0]}[grading]"
# Build matplotlib's font list now, rather than for every submission.
MPLCONFIGDIR="$prefix/matplotlib" "$python" -c 'import matplotlib.font_manager'
