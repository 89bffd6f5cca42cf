#!/usr/bin/env bash
# Saves a small model of each kind, with its predictions: make.sh OGIVE FOLDER
# Make a new folder for each new format. Never change a folder that has been released.
set -euo pipefail
ogive() { "$binary" --quiet "$@"; }
binary=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
cd "$2"

for model in sip sip-bnn vip fbnn fbnn-gp vi avb aadm; do
    ogive fit "$here/seen.csv" --y y --model $model --steps 30 -o fit-$model.ogive
    ogive fit "$here/seen.csv" --y y --model $model --preset paper --steps 30 -o fit-$model-paper.ogive
done
ogive fit "$here/seen.csv" --y y --model gp -o fit-gp.ogive

# A range, and the target that it is given.
for case in 'positive exp($4)' 'count int($4^3)' '0..9 $4' 'real 1'; do
    awk -F, -v OFS=, "NR > 1 && \$4 != \"\" { \$4 = ${case#* } } 1" "$here/seen.csv" |
        ogive fit - --y y --model gp --range "${case% *}" -o "fit-range-${case% *}.ogive"
done

series=("$here/seen.csv" --x day --y y --group site --covariates wind)
ogive fill "${series[@]}" --model gp --save fill-gp.ogive >/dev/null
ogive fill "${series[@]}" --model convcnp --steps 10 --save fill-convcnp.ogive >/dev/null
for model in cnp attncnp convcnp; do
    ogive train "${series[@]}" --model $model --steps 10 -o train-$model.ogive
    ogive train "${series[@]}" --model $model --preset reference --steps 2 -o train-$model-reference.ogive
done
ogive train "$here/seen.csv" --x day,wind --y y --group site --steps 10 -o train-map.ogive
ogive train --images "$here/picture.png" --steps 10 -o images-convcnp.ogive
ogive train --images "$here/picture.png" --components 1 --steps 10 -o images-merged.ogive
ogive train --images "$here/picture.png" --preset reference --steps 2 -o images-reference.ogive
ogive fill "$here/seen.csv" --x day --y y --group site --model series --save fill-series.ogive >/dev/null
ogive fill "$here/seen.csv" --x day,wind --y y --group site --model convcnp --steps 10 --save fill-map.ogive >/dev/null

for file in *.ogive; do
    case $file in
        images-*) ogive inpaint "$here/picture.png" --mask "$here/mask.png" --model "$file" -o "${file%.ogive}.png" ;;
        fit-*) ogive predict "$file" "$here/wanted.csv" -o "${file%.ogive}.csv" ;;
        *) ogive predict "$file" "$here/wanted.csv" --context "$here/seen.csv" -o "${file%.ogive}.csv" ;;
    esac
done
