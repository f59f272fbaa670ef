FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home --home-dir /var/lib/mannerly mannerly
COPY --from=build /source/target/release/mannerly /usr/local/bin/
USER mannerly
ENV MANNERLY_DATABASE=/var/lib/mannerly/mannerly.db MANNERLY_LISTEN=0.0.0.0:8480
VOLUME /var/lib/mannerly
EXPOSE 8480
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8480/healthz"]
ENTRYPOINT ["mannerly"]
CMD ["serve"]
