# shellcheck shell=bash
# Linux x64, clang -O2, hardened, static
. tests/matrix/linux.sh

cell_prepare() {
    need_clang
}

cell_test() {
    build_with clang-14 clang++-14 "-O2 $(hardening) -fcf-protection"
    c_tests
    binary_tests
}
