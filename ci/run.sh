#!/usr/bin/env bash
# Installs what is missing, builds opdiff, and runs it with the arguments given.
# With none, it tests ONNX Runtime for 20 seconds.
source "$(dirname "$0")/setup.sh"

configure "$build"
compile "$build" opdiff
(($#)) || set -- test -t onnxruntime --time 20s
exec "$build/opdiff" "$@"
