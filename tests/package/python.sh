#!/usr/bin/env bash
# The Python package on this build's library. tests/extra/wheel.sh builds and installs the wheel.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh

cp -r python/weir "$scratch"
cp "$(dirname "$weir")/packaging/libweir.so" "$scratch/weir"
WEIR=$weir PYTHONPATH=$scratch python3 tests/package/binding.py
