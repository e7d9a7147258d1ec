# shellcheck shell=bash
# Linux x86, gcc -O2, hardened, static; Go
. tests/matrix/linux.sh

cell_prepare() {
    need_x86
    need_go
}

cell_test() {
    build_for_x86 "-O2 $(hardening)"
    c_tests
    binary_tests
    GOARCH=386 CC=i686-linux-gnu-gcc go_tests
}
