name: temper
version: ${VERSION}
arch: ${ARCH}
section: science
maintainer: temper <temper@temper.example>
description: |-
  Bayesian sampling, in runs that resume to the same bits
  Samples a posterior whose likelihood is a formula, a Python function or a plugin.
suggests:
  - python3-grpcio
  - python3-numpy
  - python3-protobuf
contents:
  - src: ${ROOT}/bin/temper
    dst: /usr/bin/temper
    expand: true
  - src: ${ROOT}/share
    dst: /usr/share
    type: tree
    expand: true
