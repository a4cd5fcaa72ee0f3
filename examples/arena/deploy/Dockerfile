# From the repository's root: docker build -f examples/arena/deploy/Dockerfile -t registry.example/arena:0.1.0 .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release -p arena

FROM debian:bookworm-slim
COPY --from=build /source/target/release/arena /usr/local/bin/arena
USER 65534:65534
EXPOSE 7777/udp
# No shell in between, so that SIGTERM reaches the arena.
ENTRYPOINT ["arena", "--listen", "quic://0.0.0.0:7777"]
