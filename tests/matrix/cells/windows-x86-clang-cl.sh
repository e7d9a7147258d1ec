# shellcheck shell=bash
# Windows x86 under Wine, clang-cl -O2 with no stack cookies, static; C only
. tests/matrix/windows.sh

cell_prepare() {
    need_wine
    need_clang_cl
}

cell_test() {
    clang_cl_build i686 '/GS- -DNCONT_NO_STACK_COOKIES'
    wine_c_tests
}
