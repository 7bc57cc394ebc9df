#!/usr/bin/env bash
#SBATCH --job-name=opdiff --requeue --open-mode=append
# One shard. After a requeue, --resume goes on from its store.
set -euo pipefail

shards=$1 folder=$2
shift 2
# One worker for each core of the allocation, unless the options give a number.
jobs=(-j "${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}")
for option in "$@"; do
  [[ $option != -j* && $option != --jobs && $option != --jobs=* ]] || jobs=()
done
exec "$OPDIFF" test "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" ${jobs[@]+"${jobs[@]}"} \
  -o "$folder/shard-$SLURM_ARRAY_TASK_ID" --resume
