# shellcheck shell=bash
# The toolchains of the Windows cells, which share one Wine prefix.
: "${cell_dir:?}"

export WINEPREFIX=${NCONT_WINEPREFIX:-$NCONT_BUILD_DIR/wine-prefix} WINEDEBUG=-all
export WINEDLLOVERRIDES='mscoree=;mshtml=;winedbg.exe=d;winemenubuilder.exe=d'

# A prefix runs 32-bit programs only if wine32 was there when it was made.
need_wine() {
    need x86_64-w64-mingw32-g++:g++-mingw-w64-x86-64-win32 \
        i686-w64-mingw32-g++:g++-mingw-w64-i686-win32 \
        wine:wine /usr/lib/wine/wine64:wine64 /usr/lib/wine/wine:wine32:i386
    tests/wine/prepare
}

# Wine's background processes inherit the output of the program that starts them, and whoever reads
# that output waits for them. So they start here, and end by themselves once they have been idle.
start_wine() {
    wineserver --persistent=20 >/dev/null 2>&1 || true # fails if another cell has started it
    wine cmd /c exit >/dev/null 2>&1
}

# windows_c_tests x64|x86 [CMAKE_OPTION...]
windows_c_tests() {
    c_build --toolchain "$PWD/tests/toolchains/mingw-$1.cmake" -DCMAKE_BUILD_TYPE=None \
        -DCMAKE_{C,CXX}_FLAGS=-O2 "${@:2}"
    start_wine
    WINEPATH=$cell_dir/c c_tests
}

# windows_go_tests x64|x86 [GO_TEST_OPTION...]
windows_go_tests() {
    local arch=amd64 target=x86_64
    [[ $1 == x64 ]] || arch=386 target=i686
    start_wine
    GOOS=windows GOARCH=$arch CC=$target-w64-mingw32-gcc go_tests -exec wine "${@:2}"
}
