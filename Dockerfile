# docker build --build-arg VERSION=v1.2.3 -t patchbay .
ARG GO_IMAGE=golang:1.26

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
RUN deploy/build.sh "linux/$TARGETARCH" /out/patchbay && mkdir -p /out/lib && mkdir -m 700 /out/lib/liveagent

FROM scratch
# The image proxy, PostgreSQL and NATS may need to check a certificate.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/patchbay /usr/bin/patchbay
COPY --from=build --chown=10001:10001 /out/lib /var/lib
# The folder and its variable are LiveAgent's, so that its volume and its Compose file work unchanged.
ENV PATH=/usr/bin PORT=8080 LIVEAGENT_GATEWAY_DATA_DIR=/var/lib/liveagent
USER 10001:10001
VOLUME /var/lib/liveagent
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=12s --start-period=30s CMD ["/usr/bin/patchbay", "health"]
ENTRYPOINT ["/usr/bin/patchbay"]
CMD ["serve"]
