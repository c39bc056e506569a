FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo rustc --release --locked --bin planward -- -C target-feature=+crt-static
RUN mkdir -p /out/data && cp target/release/planward /etc/ssl/certs/ca-certificates.crt /out/

FROM scratch
COPY --from=build /out/planward /usr/local/bin/planward
COPY --from=build /out/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
# The SQLite file and the App's credentials are kept in the working directory.
WORKDIR /data
VOLUME /data
ENV PATH=/usr/local/bin PLANWARD_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s CMD ["planward", "health"]
ENTRYPOINT ["planward"]
CMD ["serve"]
