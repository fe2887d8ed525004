#!/bin/sh
# Fuzzes one target (model, link, network or reader) for some seconds. It needs stable Rust and a C++
# compiler. The corpus and any findings are left in target/fuzz/TARGET.
set -eu
name=${1:?usage: tests/fuzz/run.sh model|link|network|reader [SECONDS]}
cd "$(dirname "$0")/../.."
work=target/fuzz/$name
mkdir -p "$work/corpus"

longest=4096
case $name in
model)
    # Trained afresh, so that they follow the format.
    cargo build --workspace --bin misfit
    count=0
    while read -r flags; do
        count=$((count + 1))
        # shellcheck disable=SC2086 # the flags are separate words
        target/debug/misfit train examples/wrist-imu/train $flags -o "$work/corpus/$count" >/dev/null
    done <tests/fuzz/seeds/models.txt
    cp tests/fixtures/models/imported/*.misfit "$work/corpus"
    ;;
network)
    cp tests/fixtures/import/shapes/*.onnx tests/fixtures/import/shapes/*.tflite "$work/corpus"
    longest=20000
    ;;
reader) cp tests/fuzz/seeds/reader/* "$work/corpus" ;;
esac

# The versions that the product is built with.
cp Cargo.lock tests/fuzz

# What cargo-fuzz passes, without a sanitizer. Naming the target keeps it from build scripts.
host=$(rustc --print host-tuple)
coverage="-Cpasses=sancov-module"
for option in level=4 inline-8bit-counters pc-table trace-compares; do
    coverage="$coverage -Cllvm-args=-sanitizer-coverage-$option"
done
RUSTFLAGS=$coverage cargo build --manifest-path tests/fuzz/Cargo.toml --target "$host" \
    --target-dir target/fuzz --bin "$name"
exec "target/fuzz/$host/debug/$name" "$work/corpus" -artifact_prefix="$work/" \
    -max_total_time="${2:-600}" -max_len="$longest" -timeout=30 -print_final_stats=1
