# The compiler and every library, from conda-forge. scripts/toolchain.py installs it.
name: lakehand
channels:
  - conda-forge
dependencies:
  # Build
  - gxx_linux-64=14.4.0
  - sysroot_linux-64=2.17  # the oldest glibc that the binary runs on
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - mold=2.40.4
  # Libraries
  - aws-sdk-cpp=1.11.833
  - bzip2=1.0.8
  - cli11=2.7.2
  - croaring=4.7.0
  - fmt=12.2.0
  - libarrow=25.0.0
  - libarrow-compute=25.0.0
  - libboost-headers=1.91.0  # for Thrift's headers, and Murmur3
  - libcurl=8.23.0
  - libparquet=25.0.0
  - libpq=18.6
  - librdkafka=2.14.1
  - libsqlite=3.54.1
  - libthrift=0.22.0
  - libutf8proc=2.11.3
  - lz4-c=1.10.0
  - nlohmann_json=3.12.0
  - openssl=3.6.5
  - orc=2.3.1
  - simdjson=4.6.11
  - snappy=1.2.2
  - xxhash=0.8.3
  - xz=5.8.3
  - yaml-cpp=0.8.0
  - zlib=1.3.2
  - zstd=1.5.7
  # Tests and lint
  - gtest=1.18.0
  - clang-22=22.1.5
  - clang-tools=22.1.0
