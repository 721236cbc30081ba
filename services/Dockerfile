# An image for each target at the end. They share every layer but their command.
# Build from the repository's root: docker build -f services/Dockerfile --target api .
# For search by meaning, build api, trainer and embedder with --build-arg EXTRAS=services,meaning

FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY shared shared
COPY services services
ARG EXTRAS=services
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/sightword \
    && /opt/sightword/bin/pip install --constraint constraints.txt ".[${EXTRAS}]"

FROM python:3.11-slim-bookworm AS runtime
RUN useradd --uid 10001 --user-group --no-create-home sightword \
    && install --directory --mode 700 --owner 10001 --group 10001 /var/cache/sightword /var/cache/kernels
COPY --from=build /opt/sightword /opt/sightword
COPY services/portable.sh /opt/sightword/bin/portable
ENV PATH=/opt/sightword/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    HF_HOME=/var/cache/sightword/.hub \
    NUMBA_CACHE_DIR=/var/cache/kernels \
    SIGHTWORD_CACHE=/var/cache/sightword \
    SIGHTWORD_MACHINE=container
USER 10001:10001
RUN portable python -m sightword.backends.precompile
ENTRYPOINT ["portable"]

FROM runtime AS worker
ENV SIGHTWORD_METRICS_HOST=0.0.0.0
EXPOSE 9100

FROM worker AS ingestion
CMD ["python", "-m", "sightword_ingestion"]

FROM worker AS trainer
CMD ["python", "-m", "sightword_trainer"]

FROM worker AS indexer
CMD ["python", "-m", "sightword_indexer"]

FROM worker AS backfill
CMD ["python", "-m", "sightword_backfill"]

FROM worker AS embedder
CMD ["python", "-m", "sightword_embedder"]

FROM runtime AS api
ENV SIGHTWORD_HOST=0.0.0.0
EXPOSE 8000
CMD ["python", "-m", "sightword_api"]
