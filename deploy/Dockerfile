# From the repository's root: docker build --file deploy/Dockerfile --tag starwire .
FROM python:3.11-slim

# "[semantic]" or "[multilingual]" adds what that profile needs, and "[registry]" Avro and Protobuf.
ARG EXTRAS=""

RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir "/source${EXTRAS}" \
    && useradd --create-home --uid 10001 starwire \
    && install --directory --owner 10001 /var/cache/starwire

USER 10001
WORKDIR /home/starwire

# Kernels built for the builder's own processor would be compiled again on any other.
ENV NUMBA_CACHE_DIR=/var/cache/starwire/kernels \
    HF_HOME=/var/cache/starwire/models \
    NUMBA_CPU_NAME=generic \
    STARWIRE_HTTP=0.0.0.0:9464
# numba will not even read a cache that it cannot write, and a platform may choose another user.
RUN python -c "import clustering.engine as e, clustering.model.settings as s; e.warm_up(s.EngineSettings())" \
    && python -c "import state.row_hashes as h; h.RowHashes().held(h.entries({b'': b''}))" \
    && chmod --recursive a+rwX /var/cache/starwire && chmod a+rx /home/starwire

EXPOSE 9464
HEALTHCHECK --interval=10s --start-period=5m \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/healthz')"]
ENTRYPOINT ["starwire"]
CMD ["run"]
