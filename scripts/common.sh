# shellcheck shell=bash
# What the scripts share: installing packages and building. All of it talks on stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

# Installs those of the Debian packages that are missing.
install_packages() {
  local missing=() package sudo=()
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian or Ubuntu; install the equivalents of: $*"
    return
  fi
  local installed
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "installing ${missing[*]}"
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq </dev/null >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" </dev/null >&2
}

install_build_packages() {
  install_packages cmake doctest-dev fuse3 g++ libabsl-dev libarchive-dev libbz2-dev libcli11-dev \
    libcurl4-openssl-dev libdeflate-dev libfmt-dev libfuse3-dev liblz4-dev liblzma-dev \
    libpugixml-dev libsnappy-dev libxxhash-dev libzstd-dev make nlohmann-json3-dev pkgconf \
    zlib1g-dev "$@"
}

install_test_packages() {
  install_build_packages bzip2 default-jdk-headless git libcpp-httplib-dev libssl-dev lz4 maven \
    openssl rsync sqlite3 unzip vim-tiny xz-utils zip zstd "$@"
}

# build FOLDER TARGET [CMAKE OPTION...]: quiet unless there is work to do or it fails.
build() {
  local folder=$1 target=$2 log
  shift 2
  mkdir -p "$folder"
  log=$folder/build.log
  [[ -e $folder/seqfs ]] || say "building in $folder; the first time takes a few minutes"
  if ! (
    flock 9
    if [[ $(cat "$folder/options" 2>/dev/null) != "$*" || ! -e $folder/CMakeCache.txt ]]; then
      cmake -S "$root" -B "$folder" "$@" || exit
      echo "$*" >"$folder/options"
    fi
    cmake --build "$folder" --target "$target" --parallel "$(nproc)"
  ) 9>"$folder/lock" </dev/null >"$log" 2>&1; then
    tail -n 60 "$log" >&2
    say "the build failed; all of its output is in $log"
    return 1
  fi
}

# Fetches Hadoop's jars from Maven Central and compiles the judge against them.
build_judge() {
  local folder=$root/build/judge sources=$root/tests/hadoop
  mkdir -p "$folder"
  if [[ ! $folder/jars -nt $sources/pom.xml ]]; then
    say "fetching Hadoop's client jars"
    mvn --quiet --batch-mode -f "$sources/pom.xml" -Dmdep.outputFile="$folder/jars.new" \
      org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath >&2
    mv "$folder/jars.new" "$folder/jars"
  fi
  javac -nowarn -proc:none -d "$folder/classes" -cp "$(<"$folder/jars")" "$sources"/*.java
  export SEQFS_JUDGE_CLASSPATH
  SEQFS_JUDGE_CLASSPATH=$folder/classes:$(<"$folder/jars")
}
