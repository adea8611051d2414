# From the repository's root: docker build -f deploy/Dockerfile -t punctual .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /punctual ./cmd/punctual

# Not an empty image, since a worker's commands need a shell.
FROM debian:stable-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data --create-home punctual
COPY --from=build /punctual /usr/local/bin/punctual
USER 10001
WORKDIR /data
VOLUME /data
ENV PUNCTUAL_WORKER_DIR=/data/worker
ENV PUNCTUAL_LISTEN=:8080
ENV PUNCTUAL_LOG_FORMAT=json
EXPOSE 8080
# tini reaps the processes that commands leave behind.
ENTRYPOINT ["tini", "--", "punctual"]
CMD ["serve"]
