#!/bin/sh
# Install SWI-Prolog and Python's venv module, if they are missing.
set -eu

has_prolog() {
    swipl -q -g 'current_prolog_flag(version, V), V >= 90004, use_module(library(plunit))' -t halt >/dev/null 2>&1
}
has_venv() {
    "${PYTHON:-python3}" -c 'import ensurepip, venv' >/dev/null 2>&1
}

if has_prolog && has_venv; then
    exit 0
elif command -v apt-get >/dev/null; then
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    packages="$(has_prolog || echo swi-prolog-nox) $(has_venv || echo python3-venv)"
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $packages
elif command -v brew >/dev/null; then
    brew install $(has_prolog || echo swi-prolog) $(has_venv || echo python)
fi

if ! has_prolog || ! has_venv; then
    echo "r2hybrid needs SWI-Prolog 9.0.4 or later, and Python with its venv module." >&2
    echo "If your system has no such Prolog, see https://www.swi-prolog.org/download/stable or use conda-forge." >&2
    exit 1
fi
