FROM golang:1.26 AS build
WORKDIR /src
COPY . .
ARG VERSION=dev
RUN make install PREFIX=/image/usr/local VERSION="$VERSION" && install -d -o 65532 -g 65532 /image/var/lib/weir

FROM scratch
COPY --from=build /image /
USER 65532:65532
WORKDIR /var/lib/weir
VOLUME /var/lib/weir
EXPOSE 9092 9644
ENTRYPOINT ["/usr/local/bin/weir"]
CMD ["serve"]
