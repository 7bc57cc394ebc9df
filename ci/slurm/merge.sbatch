#!/usr/bin/env bash
#SBATCH --job-name=opdiff-merge --requeue
# It fails, and names them, if shards are missing or unfinished. The reports are written regardless.
exec "$OPDIFF" report "$1" -o "$1/report.html" -o "$1/report.xml" -o "$1/report.json"
