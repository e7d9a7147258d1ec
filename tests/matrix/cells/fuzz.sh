# shellcheck shell=bash
# The checkpoint reader under libFuzzer, ASan and UBSan
: "${cell_dir:?}"
# shellcheck source=tests/matrix/linux.sh
. tests/matrix/linux.sh

cell_prepare() {
    need_clang
    need /usr/share/doc/libclang-rt-14-dev:libclang-rt-14-dev
}

cell_test() {
    clang-14 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
        tests/fuzz/checkpoint.c native/unity/ncont.c native/unity/ncont_asm.S -o "$cell_dir/fuzzer"
    mkdir -p "$cell_dir/corpus"
    cp tests/data/*.checkpoint "$cell_dir/corpus"
    check "$cell_dir/fuzzer" -seed=1 -runs="${NCONT_FUZZ_RUNS:-50000}" -verbosity=0 \
        -artifact_prefix="$cell_dir/" "$cell_dir/corpus"
}
