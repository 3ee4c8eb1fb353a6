#!/usr/bin/env bash
# Usage: matrix_code_test.sh DEVICE DRIVER...
# Compiles layers for one of Intel's GPUs. Each must use dpas, spill nothing, and have few other instructions in its K loop.
set -euo pipefail
source "$(dirname "$0")/listings.sh"

device=$1
driver=("${@:2}" --mode=I --explain)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# The K loop ends in the first jump back over a dpas. What lies between two barriers runs in one turn of eight.
count_others='
    /^\/\// || !NF { next }
    /^[A-Za-z_0-9]+:/ { sub(/:.*/, ""); others_at[$0] = others; dpas_at[$0] = dpas; next }
    /sync\.bar/ { is_shared = !is_shared }
    { if (/dpas\./) ++dpas; else others += is_shared ? 1 / 8 : 1 }
    /jmpi|goto|while/ && !count {
        for (field = 1; field <= NF; ++field)
            if ($field in dpas_at && dpas > dpas_at[$field]) count = (others - others_at[$field]) / (dpas - dpas_at[$field])
    }
    END { printf "%.1f", count; exit !(count > 0 && count <= most) }'

# Usage: at_most BOUND DRIVER_OPTION ARGUMENT...
at_most() {
    rm -rf "${work:?}"/*
    "${driver[@]}" "$2" --wtag=any "${@:3}" | save_sources "$work"
    listing_of "$work/1.cl" "$device" | awk -v most="$1" "$count_others"
    echo " other instructions for each dpas, of at most $1: ${*:2}"
}

layer=(--matmul --bia-dt=f32 --attr-post-ops=gelu_erf+add:f32:3)
for types in bf16 f16 u8:s8:u8; do at_most 6.5 "${layer[@]}" --dt=$types 384x768:768x3072; done
at_most 6.5 --gated --dt=bf16 --epilogue='dst = swish(acc0) * acc1' 384x768:768x3072
at_most 10 "${layer[@]}" --dt=u8:s8:u8 --attr-zero-points=src:common:3 384x768:768x3072
at_most 17 --conv --dt=bf16 --attr-post-ops=sum+relu mb8ic128ih28oc128kh3ph1
at_most 17 --conv --dt=u8:s8:u8 --attr-zero-points=src:common:3 mb8ic128ih28oc128kh3ph1
at_most 14 "${layer[@]}" --dt=bf16 --wtag=ab 384x768:768x3072
at_most 35 "${layer[@]}" --dt=bf16 --wtag=ba 300x776:776x1000
at_most 28 --matmul --dt=f16:u4:f16 --attr-fpmath=strict:true --attr-scales=wei:per_ocic:f16:128x1 \
    --attr-zero-points=wei:per_ocic:u4:128x1 384x4096:4096x4096
