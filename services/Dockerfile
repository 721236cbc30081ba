# Four images, one for each target at the end. They share every layer but their command.
# Build from the repository's root: docker build -f services/Dockerfile --target api .

FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY shared shared
COPY services services
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/sightword \
    && /opt/sightword/bin/pip install --constraint constraints.txt ".[services]"

FROM python:3.11-slim-bookworm AS runtime
RUN useradd --uid 10001 --user-group --no-create-home sightword \
    && install --directory --owner 10001 --group 10001 /var/cache/sightword
COPY --from=build /opt/sightword /opt/sightword
# Kernels are compiled below for the builder's processor; on another kind, again at first use.
ENV PATH=/opt/sightword/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    NUMBA_CACHE_DIR=/var/cache/sightword/.kernels \
    SIGHTWORD_CACHE=/var/cache/sightword
USER 10001:10001
RUN python -m sightword.backends.precompile

FROM runtime AS worker
ENV SIGHTWORD_METRICS_HOST=0.0.0.0
EXPOSE 9100

FROM worker AS ingestion
CMD ["python", "-m", "sightword_ingestion"]

FROM worker AS trainer
CMD ["python", "-m", "sightword_trainer"]

FROM worker AS indexer
CMD ["python", "-m", "sightword_indexer"]

FROM runtime AS api
ENV SIGHTWORD_HOST=0.0.0.0
EXPOSE 8000
CMD ["python", "-m", "sightword_api"]
