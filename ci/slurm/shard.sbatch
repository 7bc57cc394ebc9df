#!/usr/bin/env bash
#SBATCH --job-name=opdiff --requeue --open-mode=append
# One shard. After a requeue, --resume goes on from its store.
set -euo pipefail

shards=$1 folder=$2
shift 2
exec "$OPDIFF" test "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" -j "${SLURM_CPUS_PER_TASK:-1}" \
  -o "$folder/shard-$SLURM_ARRAY_TASK_ID" --resume
