#!/usr/bin/env bash
# Runs a campaign as a Slurm job array, with a job that merges it into FOLDER/report.html.
#   ci/slurm/submit.sh SHARDS FOLDER [OPTION OF opdiff test]...
# $OPDIFF names the program, and Slurm's own SBATCH_* variables set the partition and limits.
# With -j N, each shard asks for N cores.
# It prints the numbers of the array and of the merge job.
set -euo pipefail

if (($# < 3)) || [[ ! $1 =~ ^[1-9][0-9]*$ ]]; then
  echo "Usage: $0 SHARDS FOLDER -t TARGET [OPTION OF opdiff test]..." >&2
  exit 2
fi
shards=$1 folder=$2 here=$(dirname "$0")
shift 2
OPDIFF=$(command -v "${OPDIFF:-opdiff}") || { echo "Set OPDIFF to the opdiff program" >&2; exit 2; }
export OPDIFF

cores=() options=("$@")
for k in "${!options[@]}"; do
  option=${options[k]}
  case $option in
    -j | --jobs) jobs=${options[k + 1]:-} ;;
    --jobs=*) jobs=${option#*=} ;;
    -j*) jobs=${option#-j} ;;
    -o* | --output | --output=* | --shard | --shard=*)
      echo "Leave out $option: this script sets the folder and the number of each shard" >&2
      exit 2
      ;;
    *) continue ;;
  esac
  [[ $jobs =~ ^[1-9][0-9]*$ ]] || { echo "-j needs a number of workers, but got '$jobs'" >&2; exit 2; }
  cores=(--cpus-per-task="$jobs")
done
mkdir -p "$folder"

logs=${folder//%/%%}
array=$(sbatch --parsable --array="1-$shards" ${cores[@]+"${cores[@]}"} --output="$logs/shard-%a.log" \
  "$here/shard.sbatch" "$shards" "$folder" "$@")
# A shard that finds a fault exits with 1, so afterok would never start.
merge=$(sbatch --parsable --dependency="afterany:${array%%;*}" --output="$logs/merge.log" "$here/merge.sbatch" "$folder")
echo "${array%%;*} ${merge%%;*}"
