version: v2
clean: true
plugins:
  - local: [go, tool, protoc-gen-go]
    out: pb
    opt: module=github.com/patchbay/patchbay/proto/pb
  - local: ../web/node_modules/.bin/protoc-gen-es
    out: ../web/src/gen
    opt: target=ts
