version: v2
lint:
  use:
    - STANDARD
    - COMMENT_MESSAGE
    - COMMENT_ENUM
  # These enum values are fixed by protocol v2.
  ignore_only:
    ENUM_VALUE_PREFIX:
      - patchbay/v2/ingress.proto
    ENUM_ZERO_VALUE_SUFFIX:
      - patchbay/v2/ingress.proto
breaking:
  use:
    - WIRE_JSON
