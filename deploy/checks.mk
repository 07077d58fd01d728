# Checks against the real programs. docs/clusters.md says what each one needs.
.PHONY: slurm-start slurm-stop slurm-test deploy-test hosts-test

slurm-start:
	deploy/slurm/one-node.sh start

slurm-stop:
	deploy/slurm/one-node.sh stop

slurm-test: .venv/.developing slurm-start
	deploy/slurm/one-node.sh exec env TEST_SLURM=1 $(BIN)/pytest tests/runtime/test_launch_slurm.py; \
		status=$$?; deploy/slurm/one-node.sh stop; exit $$status

deploy-test: .venv/.developing
	$(BIN)/pytest tests/jobs/test_deploy.py tests/runtime/test_launch_kubernetes.py

hosts-test: .venv/.developing
	TEST_HOSTS=1 $(BIN)/pytest tests/runtime/test_launch_hosts.py
