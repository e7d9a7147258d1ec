# shellcheck shell=bash
# Linux arm64 under qemu, gcc -O2, hardened, with signed returns and landing pads enforced
. tests/matrix/linux.sh

cell_prepare() {
    need_arm64
}

cell_test() {
    on_arm64 max,pauth-impdef=on # the standard signature takes qemu ten times as long
    build_for_arm64 aarch64-linux-gnu-{gcc,g++} "-O2 $(hardening) -mbranch-protection=standard"
    c_tests
    binary_tests
}
