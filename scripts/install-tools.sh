#!/usr/bin/env bash
# Installs what the tests need besides Python, if it is missing: in CI from Debian's packages, elsewhere
# into the checkout's .tools folder with micromamba. With "broker", only what a local broker needs.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH="$PWD/.tools/java/bin:$PWD/.tools/prometheus/bin:$PATH"

has() { command -v "$1" >/dev/null; }
has_java() { has mvn && [ "$(java --version 2>/dev/null | grep -oE '[0-9]+' | head -1 || echo 0)" -ge 17 ]; }
has_browser() { has chromium || has chromium-browser || has google-chrome; }
into_checkout() {
    local folder=$1
    shift
    if has micromamba; then micromamba create -qy -p "$PWD/.tools/$folder" -c conda-forge "$@" || true; fi
}

debian=()
has_java || debian+=(default-jre-headless maven)
if [ "${1:-}" != broker ]; then
    has prometheus && has promtool || debian+=(prometheus)
    has_browser || debian+=(chromium)
    # Debian 12's is too old for the compose file.
    docker compose version &>/dev/null || [ -x .tools/compose/bin/docker-compose ] || into_checkout compose docker-compose
    [ -x .tools/python/bin/python ] || into_checkout python python=3.14
fi
[ ${#debian[@]} -gt 0 ] || exit 0

if [ -n "${CI:-}" ] && has apt-get; then
    root=()
    [ "$(id -u)" = 0 ] || root=(sudo)
    "${root[@]}" apt-get update -qq
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "${debian[@]}"
else
    has_java || into_checkout java 'openjdk>=17' maven
    [ "${1:-}" = broker ] || has promtool || into_checkout prometheus prometheus
fi
