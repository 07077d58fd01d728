#!/bin/sh
# A Slurm of one node for tests, from Debian's slurm-wlm, munge and iproute2. Needs root.
# It lives in a network namespace with only loopback, and leaves the machine's own Slurm alone.
#   one-node.sh start | stop | exec COMMAND...
set -eu

namespace=tightknit-slurm
folder=/run/$namespace
export SLURM_CONF=$folder/slurm.conf

inside() { ip netns exec $namespace "$@"; }

start() {
    ip netns add $namespace
    inside ip link set lo up
    # Slurm's name lookups fail where 127.0.0.1 is the only address.
    inside ip address add 127.0.0.2/8 dev lo
    mkdir -m 755 $folder $folder/state $folder/spool
    cat >$SLURM_CONF <<EOF
ClusterName=tightknit
SlurmctldHost=$(hostname -s)(127.0.0.1)
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=16 RealMemory=64000
PartitionName=main Nodes=ALL Default=YES State=UP
EOF
    # No control groups are used, but slurmd stops if it has to guess their version.
    echo CgroupPlugin=cgroup/v1 >$folder/cgroup.conf
    mungekey --create --keyfile $folder/munge.key
    inside munged --key-file $folder/munge.key --socket $folder/munge.socket --pid-file $folder/munged.pid \
        --log-file $folder/munged.log --seed-file $folder/munged.seed
    inside slurmctld
    inside slurmd
    for _ in $(seq 60); do
        [ "$(inside sinfo --noheader --format %t)" = idle ] && return
        sleep 0.5
    done
    echo "The node did not come up. See the logs in $folder." >&2
    exit 1
}

stop() {
    [ -d $folder ] || return 0
    inside scancel --partition main || true
    for daemon in slurmd slurmctld munged; do
        [ -s $folder/$daemon.pid ] || continue
        pid=$(cat $folder/$daemon.pid)
        if ip netns pids $namespace | grep -qx "$pid"; then
            kill "$pid"
            while ip netns pids $namespace | grep -qx "$pid"; do sleep 0.2; done
        fi
    done
    ip netns delete $namespace
    rm -r $folder
}

case ${1:-} in
    start) start ;;
    stop) stop ;;
    exec) shift && exec ip netns exec $namespace "$@" ;;
    *) echo "Usage: $0 start | stop | exec COMMAND..." >&2 && exit 2 ;;
esac
