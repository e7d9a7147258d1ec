# shellcheck shell=bash
# Linux arm64 under qemu, gcc -O2, static, on a Cortex-A72, where stack copies move; Go
. tests/matrix/linux.sh

cell_prepare() {
    need_arm64
    need_go
}

cell_test() {
    on_arm64 cortex-a72
    build_for_arm64 aarch64-linux-gnu-{gcc,g++} -O2
    c_tests
    binary_tests
    go_tests -exec qemu-aarch64
}
