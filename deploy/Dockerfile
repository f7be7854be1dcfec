# From the repository's root: docker build -f deploy/Dockerfile -t turnway .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=devel
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /out/turnway ./cmd/turnway \
    && mkdir /out/data

# Alpine has the CA certificates, and a wget for the health check.
FROM alpine:3.22
COPY --from=build /out/turnway /usr/local/bin/turnway
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
WORKDIR /data
ENV TURNWAY_LISTEN=:8080 TURNWAY_DATABASE=/data/turnway.db TURNWAY_LOG_FORMAT=json
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=3s --start-period=30s CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["turnway"]
CMD ["serve"]
