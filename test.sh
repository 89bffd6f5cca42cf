#!/usr/bin/env bash
# Runs every Rust and Python test. Needs only Rust and Python 3.10 or later: the rest goes into .venv.
# With --all-features it tests the GPU code too, which needs a driver for wgpu.
set -euo pipefail
cd "$(dirname "$0")"

# The whole workspace has the extension's features, so maturin reuses these libraries.
cargo test --release --workspace --locked "$@"
for width in avx2 portable; do
    OGIVE_SIMD=$width cargo test --release --workspace --locked --tests --quiet "$@" -- ops:: reduction:: --skip gpu
done

if [ ! -x .venv/bin/pip ]; then
    python3 -m venv .venv
fi
# shellcheck disable=SC1091
source .venv/bin/activate
pip install --quiet "pip>=25.1"
pip install --quiet --group dev
maturin develop --release --quiet "$@"
pytest --quiet
