#!/usr/bin/env bash
# Builds KenLM's lmplz, query and build_binary into FOLDER/bin, from its source package.
# Needs CMake, a C++ compiler and Boost (program_options, system, thread, test).
set -euo pipefail
folder=${1:?usage: build_kenlm.sh FOLDER}
mkdir -p "$folder/source"
cd "$folder"
python -m pip download -q --no-deps --no-binary kenlm kenlm==0.3.0
tar xf kenlm-*.tar.gz -C source --strip-components=1
cmake -S source -B . -DCMAKE_BUILD_TYPE=Release > /dev/null
cmake --build . -j 2 --target lmplz query build_binary > /dev/null
