# docker build -f deploy/Dockerfile -t graspd .
# docker build -f deploy/Dockerfile -t graspd:gpu --build-arg EXTRAS=gpu --build-arg DEVICE=cuda .
ARG BASE_IMAGE=python:3.14-slim

FROM ${BASE_IMAGE} AS build
ARG EXTRAS=cpu
# Set this to 1 to install from wheels/ alone.
ARG PIP_NO_INDEX=0
COPY . /src
RUN python3 -m venv /opt/graspd \
 && /opt/graspd/bin/pip install --no-cache-dir --find-links /src/wheels "/src[${EXTRAS}]" \
 && /opt/graspd/bin/pip uninstall --yes pip setuptools \
 && find /opt/graspd -depth -type d -name tests -exec rm -r {} +

FROM ${BASE_IMAGE}
COPY --from=build /opt/graspd /opt/graspd
RUN useradd --uid 10001 --create-home graspd
USER 10001
WORKDIR /home/graspd
ENV PATH=/opt/graspd/bin:$PATH NUMBA_CACHE_DIR=/home/graspd/kernels
# Compiles the kernels. On another kind of CPU they compile again, at each new container's start.
RUN python3 -c "from graspd_services.assembly import everything; assert all(each.passes_trial() for each in everything(None))"
ARG DEVICE=cpu
ENV GRASPD_DEVICE=${DEVICE}
EXPOSE 50051 9464
# The metrics port opens once the models are loaded.
HEALTHCHECK --interval=5s --timeout=3s --start-period=300s \
  CMD ["python3", "-Sc", "import socket; s = socket.create_connection(('127.0.0.1', 9464)); s.sendall(b'GET /metrics HTTP/1.0\\r\\n\\r\\n'); assert b' 200 ' in s.makefile('rb').read()[:16]"]
ENTRYPOINT ["graspd"]
CMD ["serve"]
