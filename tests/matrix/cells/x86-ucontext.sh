# shellcheck shell=bash
# Linux x86, ucontext, gcc -O2, hardened, shared; Go
. tests/matrix/linux.sh

cell_prepare() {
    need_x86
    need_go
}

cell_test() {
    build_with i686-linux-gnu-{gcc,g++} "-O2 $(hardening) -fcf-protection" \
        -DNCONT_BACKEND=ucontext -DBUILD_SHARED_LIBS=ON
    c_tests
    binary_tests
    GOARCH=386 CC=i686-linux-gnu-gcc go_tests_on_ucontext
}
