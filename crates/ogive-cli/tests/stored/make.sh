#!/usr/bin/env bash
# Saves a small model of each kind, with its predictions: make.sh OGIVE FOLDER
# Make a new folder for each new format. Never change a folder that has been released.
set -euo pipefail
ogive() { "$binary" --quiet "$@"; }
binary=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
cd "$2"

for model in sip sip-bnn vip fbnn-gp vi aadm; do
    ogive fit "$here/seen.csv" --y y --model $model --steps 30 -o fit-$model.ogive
done
ogive fit "$here/seen.csv" --y y --model sip --preset paper --inducing 8 --steps 30 -o fit-sip-paper.ogive
ogive fit "$here/seen.csv" --y y --model gp -o fit-gp.ogive

series=("$here/seen.csv" --x day --y y --group site --covariates wind)
ogive fill "${series[@]}" --model gp --save fill-gp.ogive >/dev/null
ogive fill "${series[@]}" --model convcnp --steps 10 --save fill-convcnp.ogive >/dev/null
for model in cnp attncnp convcnp; do
    ogive train "${series[@]}" --model $model --steps 10 -o train-$model.ogive
done
ogive train "$here/seen.csv" --x day,wind --y y --group site --steps 10 -o train-map.ogive
ogive train --images "$here/picture.png" --steps 10 -o images-convcnp.ogive

for file in *.ogive; do
    case $file in
        images-*) ogive inpaint "$here/picture.png" --mask "$here/mask.png" --model "$file" -o "${file%.ogive}.png" ;;
        fit-*) ogive predict "$file" "$here/wanted.csv" -o "${file%.ogive}.csv" ;;
        *) ogive predict "$file" "$here/wanted.csv" --context "$here/seen.csv" -o "${file%.ogive}.csv" ;;
    esac
done
