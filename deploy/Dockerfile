# From the repository's root: docker build -f deploy/Dockerfile -t streamtm .
FROM python:3.11-slim AS build
# For example "vectors,confluent".
ARG EXTRAS=""
COPY pyproject.toml README.md LICENSE /src/
COPY streamtm /src/streamtm
RUN python -m venv /opt/streamtm && /opt/streamtm/bin/pip install --no-cache-dir "/src${EXTRAS:+[$EXTRAS]}"

FROM python:3.11-slim
COPY --from=build /opt/streamtm /opt/streamtm
COPY deploy/compile_kernels.py /opt/streamtm/
RUN useradd --uid 10001 --user-group --create-home streamtm && install -d -o 10001 -g 10001 /var/cache/streamtm
USER 10001:10001
WORKDIR /home/streamtm
# numba keys its cache by the kind of CPU, so the kernels are compiled for any CPU, not for the builder's.
ENV PATH=/opt/streamtm/bin:$PATH NUMBA_CACHE_DIR=/var/cache/streamtm NUMBA_CPU_NAME=generic
# For example "auto", for a quicker build; by default all of them.
ARG MODELS=""
RUN python /opt/streamtm/compile_kernels.py $MODELS
ENV STREAMTM_METRICS=0.0.0.0:9464
EXPOSE 9464 8765
ENTRYPOINT ["streamtm"]
CMD ["--help"]
