#!/usr/bin/env bash
# Trains the models that the binary holds. Build again afterwards to put them in it.
#
#   rebuild.sh convcnp-rbf | convcnp-periodic
#   rebuild.sh convcnp-mnist train-images-idx3-ubyte.gz
#   rebuild.sh photo WALLPAPERS        (see photo_pictures.py)
set -euo pipefail
here=$(dirname "$0")
name=${1:?name a model}

train() { cargo run --release --manifest-path "$here/../../ogive-cli/Cargo.toml" -- train "$@" -o "$here/$name.ogive"; }

case $name in
    convcnp-rbf) train --prior rbf --steps 50000 ;;
    convcnp-periodic) train --prior periodic --steps 50000 ;;
    convcnp-mnist) train --images "${2:?name the MNIST training images}" --size 32 --steps 42000 ;;
    photo)
        pictures=$(mktemp -d)
        trap 'rm -r "$pictures"' EXIT
        python3 "$here/photo_pictures.py" "${2:?name the folder of wallpapers}" "$pictures"
        train --images "$pictures" --steps 9000
        ;;
    *) echo "there is no model '$name'" >&2; exit 2 ;;
esac
