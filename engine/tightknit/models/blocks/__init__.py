"""The models that put each node in one group: IRM, R-IB and RDIRM."""
