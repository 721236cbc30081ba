#!/bin/sh
# Runs a command with kernels for a whole family of processors. numba's default is the exact model,
# so a node unlike the builder's machine could not use the kernels in the image.
has() { for flag; do grep -qw "$flag" /proc/cpuinfo || return; done; }
if [ -z "$NUMBA_CPU_NAME" ]; then
  if has avx2 fma bmi2 movbe f16c; then
    export NUMBA_CPU_NAME=x86-64-v3 NUMBA_CPU_FEATURES=
  elif [ "$(uname -m)" = aarch64 ]; then
    export NUMBA_CPU_NAME=generic
  fi
fi
exec "$@"
