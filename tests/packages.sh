# shellcheck shell=bash
# Sourced by the test and lint scripts.

# need COMMAND:PACKAGE... installs the Debian package of each missing command, or names it.
# A COMMAND that starts with / is a file. A PACKAGE may end in :i386.
need() {
    local pair missing=()
    for pair in "$@"; do
        command -v "${pair%%:*}" >/dev/null || [[ $pair == /* && -e ${pair%%:*} ]] ||
            missing+=("${pair#*:}")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
        echo "Please install these, as Debian names them: ${missing[*]}" >&2
        return 1
    fi
    [[ "${missing[*]} " != *":i386 "* ]] || dpkg --add-architecture i386
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

need_go() {
    command -v go >/dev/null && return
    echo "Please install Go $(sed -n 's/^go //p' go.mod) or later." >&2
    return 1
}
