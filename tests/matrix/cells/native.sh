# shellcheck shell=bash
# This machine's compiler, with the default options; Go with the race detector

cell_prepare() {
    need cc:gcc c++:g++
    need_go
}

cell_test() {
    c_build
    c_tests
    CGO_CFLAGS=$(go env CGO_CFLAGS) go_tests -race
}
