#!/bin/sh
# One run on one node's cores: sbatch deploy/slurm/run.sbatch JOB.toml [OPTIONS]
# For workers on more nodes, add: --cluster configs/clusters/slurm.toml
# A job that is preempted and requeued resumes where it stopped.
#SBATCH --job-name=tightknit
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=02:00:00
#SBATCH --requeue
#SBATCH --open-mode=append

exec tightknit run "$@"
