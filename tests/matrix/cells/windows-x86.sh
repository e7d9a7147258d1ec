# shellcheck shell=bash
# Windows x86 under Wine, MinGW -O2, DLL; Go
. tests/matrix/windows.sh

cell_prepare() {
    need_wine
    need_go
}

cell_test() {
    mingw_build x86 -O2 -DBUILD_SHARED_LIBS=ON
    wine_c_tests
    wine_go_tests x86
}
