# From the repository's root: docker build --file deploy/Dockerfile --tag tightknit:local .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY engine engine
COPY jobs jobs
RUN python -m venv /opt/tightknit \
    && /opt/tightknit/bin/pip install --no-cache-dir --constraint constraints.txt '.[s3,jobqueue]'

FROM python:3.11-slim
COPY --from=build /opt/tightknit /opt/tightknit
RUN useradd --uid 1000 --create-home tightknit \
    && install --directory --owner tightknit --mode 700 /state /data
ENV PATH=/opt/tightknit/bin:$PATH NUMBA_CACHE_DIR=/home/tightknit/kernels TIGHTKNIT_STATE=/state
USER 1000
WORKDIR /data
# Compiles the kernels of `mine`, which spares each new container that wait.
RUN tightknit demo --quiet
EXPOSE 8750
ENTRYPOINT ["tightknit"]
CMD ["--help"]
