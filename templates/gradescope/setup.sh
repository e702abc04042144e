#!/usr/bin/env bash
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)

export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install -y libseccomp2 python3-venv
python=/usr/bin/python3
if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    apt-get install -y python3.11 python3.11-venv
    python=/usr/bin/python3.11
fi

"$python" -m venv "$source/../venv"
"$source/../venv/bin/pip" install --no-cache-dir -r "$source/requirements.txt"
