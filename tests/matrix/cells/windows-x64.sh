# shellcheck shell=bash
# Windows x64 under Wine, MinGW -O2, static; Go
. tests/matrix/windows.sh

cell_prepare() {
    need_wine
    need_go
}

cell_test() {
    mingw_build x64 -O2
    wine_c_tests
    wine_go_tests x64
}
