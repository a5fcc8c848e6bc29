#!/usr/bin/env bash
# What scripts/cluster runs on a node: CHECKOUT OUT PLACE [OPTION...]
set -euo pipefail
root=$1 out=$2 place=$3
shift 3

export WEFT_BUILD=$root/build-node-$SLURMD_NODENAME
echo "$SLURMD_NODENAME" >"$out/$place.node"
[[ ! -f $out/$place/machine.json ]] || set -- "$@" --resume
"$root/scripts/reproduce" "$@" --out "$out/$place"

# Each job compares all that has finished, so the last leaves the whole report, and the login node
# needs no build.
cd "$out"
exec 9>.lock
flock 9
finished=("./$place")
for mark in *.done; do
    [[ ! -f $mark ]] || finished+=("./${mark%.done}")
done
mapfile -t finished < <(printf '%s\n' "${finished[@]}" | sort -u)
if [[ ${#finished[@]} -gt 1 ]]; then
    "$WEFT_BUILD/bench/weft-bench" compare "${finished[@]}" --out comparison --overwrite
fi
touch "$place.done"
