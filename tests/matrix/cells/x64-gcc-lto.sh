# shellcheck shell=bash
# Linux x64, gcc -O3 with LTO, hardened, static
. tests/matrix/linux.sh

cell_prepare() {
    need_gcc
}

cell_test() {
    build_with gcc g++ "-O3 -flto=auto $(hardening) -fcf-protection"
    c_tests
    binary_tests
}
