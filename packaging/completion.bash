eval "$(opdiff completion bash)"
