# docs/guides/containers.md says how to use this image.
# Debian's archive keeps only the newest version of each package, so none is pinned.
# hadolint global ignore=DL3008
FROM debian:bookworm-slim AS build
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates python3-venv \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY requirements.txt .
RUN python3 -m venv /opt/ringside \
    && /opt/ringside/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/ringside/bin/pip install --no-cache-dir --no-deps . \
    && /opt/ringside/bin/pip uninstall -y pip setuptools

FROM debian:bookworm-slim
# Ringside makes servers of its own, so the package is told to make none.
# They run with the query compiler off, and that compiler is a quarter of the image.
RUN mkdir -p /etc/postgresql-common/createcluster.d \
    && echo "create_main_cluster = false" > /etc/postgresql-common/createcluster.d/ringside.conf \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends postgresql-15 python3 tini \
    && rm -rf /var/lib/apt/lists/* /etc/ssl/private/* \
    && rm -rf /usr/lib/*/libLLVM* /usr/lib/*/libz3* /usr/lib/postgresql/15/lib/bitcode /usr/lib/postgresql/15/lib/llvmjit* \
    && useradd --uid 1000 --create-home ringside \
    && install -d -o ringside -g ringside -m 700 /data
COPY --from=build /opt/ringside /opt/ringside
ENV PATH=/opt/ringside/bin:$PATH \
    RINGSIDE_DATA=/data \
    RINGSIDE_API_URL=http://127.0.0.1:8000 \
    RINGSIDE_ALLOWED_HOSTS=127.0.0.1,localhost
USER 1000:1000
WORKDIR /home/ringside
# A first cluster leaves templates, with no key or identity, from which every container starts sooner.
RUN ringside up --detach --no-demo --nodes 1 --data first && ringside down --data first && rm -r first
VOLUME /data
EXPOSE 8000 8080
# It passes once `--load` has finished, and a fault that you set on purpose does not fail it.
HEALTHCHECK --interval=30s --timeout=20s --start-period=3m --start-interval=2s \
    CMD ["sh", "-c", "ringside status | grep -q '^Ringside is running'"]
# tini reaps the processes that a crashed node leaves behind.
ENTRYPOINT ["tini", "--", "ringside", "up", "--host", "0.0.0.0"]
