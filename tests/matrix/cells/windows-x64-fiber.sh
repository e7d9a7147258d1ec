# shellcheck shell=bash
# Windows x64 under Wine, fiber, MinGW -O2, DLL; Go
. tests/matrix/windows.sh

cell_prepare() {
    need_wine
    need_go
}

cell_test() {
    mingw_build x64 -O2 -DNCONT_BACKEND=fiber -DBUILD_SHARED_LIBS=ON
    wine_c_tests
    CGO_CPPFLAGS=-DNCONT_BACKEND_FIBER wine_go_tests x64
}
