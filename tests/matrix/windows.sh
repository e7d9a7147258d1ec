# shellcheck shell=bash
# The toolchains of the Windows cells, which share one Wine prefix.
: "${cell_dir:?}"

export WINEPREFIX=${NCONT_WINEPREFIX:-$NCONT_BUILD_DIR/wine-prefix} WINEDEBUG=-all
export LC_ALL=C.UTF-8 # Wine spells file names in the locale's encoding
export WINEDLLOVERRIDES='mscoree=;mshtml=;winedbg.exe=d;winemenubuilder.exe=d'

# A prefix runs 32-bit programs only if wine32 was there when it was made.
need_wine() {
    need x86_64-w64-mingw32-g++:g++-mingw-w64-x86-64-win32 \
        i686-w64-mingw32-g++:g++-mingw-w64-i686-win32 \
        wine:wine /usr/lib/wine/wine64:wine64 /usr/lib/wine/wine:wine32:i386
    tests/wine/prepare
}

need_clang_cl() {
    need clang-cl-14:clang-tools-14 lld-link-14:lld-14 llvm-lib-14:llvm-14 \
        /usr/include/wine/wine/windows/windows.h:libwine-dev
}

# mingw_build x64|x86 FLAGS [CMAKE_OPTION...]
mingw_build() {
    c_build --toolchain "$PWD/tests/toolchains/mingw-$1.cmake" -DCMAKE_BUILD_TYPE=None \
        -DCMAKE_{C,CXX}_FLAGS="$2" "${@:3}"
}

# clang_cl_build x86_64|i686 FLAGS [CMAKE_OPTION...]
clang_cl_build() {
    c_build --toolchain "$PWD/tests/toolchains/clang-cl.cmake" -DNCONT_CPU="$1" \
        -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE="/O2 $2" "${@:3}"
}

# Wine takes milliseconds to start a thread.
wine_c_tests() {
    tests/wine/exec
    WINEPATH=$cell_dir/c NCONT_TEST_SLOW=1 c_tests
}

# wine_go_tests x64|x86 [GO_TEST_OPTION...]
wine_go_tests() {
    local arch=amd64 target=x86_64
    [[ $1 == x64 ]] || arch=386 target=i686
    printf '{"Replace": {"%s": "%s"}}\n' "$(go env GOROOT)/src/internal/syscall/windows/wine.go" \
        "$PWD/tests/wine/go-overlay.txt" >"$cell_dir/overlay.json"
    GOOS=windows GOARCH=$arch CC=$target-w64-mingw32-gcc NCONT_TEST_SLOW=1 \
        go_tests -exec "$PWD/tests/wine/exec" -overlay "$cell_dir/overlay.json" "${@:2}"
}

# Runs an x64 example that clang-cl built with stack cookies, against a DLL that MinGW built.
mingw_dll_sees_the_programs_cookies() {
    local output
    mkdir -p "$cell_dir/mingw"
    x86_64-w64-mingw32-gcc -shared -static-libgcc -DNCONT_BUILDING_SHARED \
        -o "$cell_dir/mingw/ncont.dll" native/unity/ncont.c native/unity/ncont_asm.S || return
    output=$(WINEPATH=$cell_dir/mingw tests/wine/exec "$cell_dir/c/examples/quiz.exe" 2>&1)
    [[ $output == *'using one thread'*CDEBEEDCBA*'1 solution'* ]]
}
