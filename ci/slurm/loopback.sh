#!/usr/bin/env bash
# Starts a Slurm of one node on loopback, runs a command with it, and stops it. It needs root.
#   ci/slurm/loopback.sh COMMAND...
set -euo pipefail

state=$(mktemp -d)
chmod 755 "$state"
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$state"' EXIT
host=$(hostname -s)
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=loopback
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=26817
SlurmdPort=26818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$state/munge.sock,cred_expire=5
StateSaveLocation=$state/state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=2
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES
CONF

mungekey -c -k "$state/munge.key"
munged -F --key-file "$state/munge.key" --socket "$state/munge.sock" --pid-file "$state/munge.pid" \
  --seed-file "$state/munge.seed" 2>"$state/munge.log" &
for _ in {1..50}; do [[ -S $state/munge.sock ]] || sleep 0.1; done
slurmctld -D -c >"$state/slurmctld.log" 2>&1 &
slurmd -D >"$state/slurmd.log" 2>&1 &
until [[ $(sinfo -h -o %t 2>/dev/null) == idle ]]; do
  ((SECONDS < 90)) || { tail "$state"/*.log >&2; exit 2; }
  sleep 1
done
"$@"
