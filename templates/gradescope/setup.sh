#!/usr/bin/env bash
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)
# Outside /autograder, all of which is closed to student code.
home=/opt/vidra

export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install -y libseccomp2 python3-venv

# The image's own Python is too old, so uv brings the one that built this zip.
/usr/bin/python3 -m venv "$home/installer"
"$home/installer/bin/pip" install --no-cache-dir uv
export UV_PYTHON_INSTALL_DIR=$home/python UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1
uv=$home/installer/bin/uv
"$uv" venv --python "$(cat "$source/python-version")" "$home/venv"
"$uv" pip install --python "$home/venv" -r "$source/requirements.txt"
chmod -R go-w "$home" # uv leaves its lock files writable for all
