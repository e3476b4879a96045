blocks:
  listen: 127.0.0.1:22121
  redis: true
  hash: murmur
  hash_tag: "{}"
  distribution: ketama
  timeout: 400
  servers:
    - 127.0.0.1:7000:1 a
    - 127.0.0.1:7001:1 b
    - 127.0.0.1:7002:1 c
