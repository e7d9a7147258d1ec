# shellcheck shell=bash
# Windows x86 under Wine, fiber, MinGW -O0, static; Go
. tests/matrix/windows.sh

cell_prepare() {
    need_wine
    need_go
}

cell_test() {
    mingw_build x86 -O0 -DNCONT_BACKEND=fiber
    wine_c_tests
    CGO_CPPFLAGS=-DNCONT_BACKEND_FIBER wine_go_tests x86
}
