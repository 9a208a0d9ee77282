# From the top of the tree: docker build -f deploy/package/Dockerfile -t gatehold .
FROM debian:bookworm-slim AS build
COPY . /src
RUN mkdir /out && /src/deploy/package/debian /out

FROM debian:bookworm-slim
RUN --mount=from=build,source=/out,target=/out \
    apt-get update && apt-get install --yes --no-install-recommends /out/gatehold_*.deb && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 7100 --no-create-home gatehold && install -d -m 700 -o gatehold -g gatehold /var/lib/gatehold
USER 7100:7100
WORKDIR /var/lib/gatehold
ENV GATEHOLD_DIR=/var/lib/gatehold GATEHOLD_LISTEN=0.0.0.0
EXPOSE 7100 7180
CMD ["gatehold", "up"]
