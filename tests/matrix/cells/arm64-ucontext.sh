# shellcheck shell=bash
# Linux arm64 under qemu, ucontext, clang -O2, shared
. tests/matrix/linux.sh

cell_prepare() {
    need_arm64
    need_clang
}

cell_test() {
    on_arm64 cortex-a72
    build_for_arm64 clang-14 clang++-14 "-O2 --target=aarch64-linux-gnu" \
        -DNCONT_BACKEND=ucontext -DBUILD_SHARED_LIBS=ON
    c_tests
    binary_tests
}
