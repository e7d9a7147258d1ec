# shellcheck shell=bash
# Windows x64 under Wine, clang-cl -O2 with stack cookies, DLL; C only
. tests/matrix/windows.sh

cell_prepare() {
    need_wine
    need_clang_cl
}

cell_test() {
    clang_cl_build x86_64 /GS -DBUILD_SHARED_LIBS=ON
    wine_c_tests
    check mingw_dll_sees_the_programs_cookies
}
