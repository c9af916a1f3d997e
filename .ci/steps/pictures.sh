#!/usr/bin/env bash
# The PNG tests, which need fonts.
. .ci/lib.sh

apt_install fonts-dejavu-core fonts-wqy-microhei
cargo test --workspace --bin pct picture:: -- --ignored
