# shellcheck shell=bash
# What the scripts share: installing packages and building. All of it talks on stderr, and several
# scripts may use it at once.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

fail() {
  say "$*"
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# exclusively NAME COMMAND...: waits until no other script runs a command under that name.
exclusively() {
  mkdir -p "$root/build"
  (
    flock 9
    "${@:2}" 9>&-
  ) 9>"$root/build/$1.lock"
}

# Prints those of the Debian packages that are not installed.
missing_packages() {
  local installed package
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package; do
    grep -qxF "installed $package" <<<"$installed" || echo "$package"
  done
}

install_missing_packages() {
  local missing
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  say "installing ${missing[*]}"
  as_root apt-get update -qq </dev/null >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=600 "${missing[@]}" </dev/null >&2
}

install_packages() {
  if command -v dpkg-query >/dev/null; then
    exclusively packages install_missing_packages "$@"
  else
    say "this is not Debian or Ubuntu; install the equivalents of: $*"
  fi
}

# GCC, CMake, Java and Maven are not among these, since Debian's are too old.
install_build_packages() {
  install_packages binutils doctest-dev fuse3 libabsl-dev libarchive-dev libbz2-dev libc6-dev \
    libcli11-dev libcurl4-openssl-dev libdeflate-dev libfmt-dev libfuse3-dev liblz4-dev liblzma-dev \
    libpugixml-dev libsnappy-dev libssl-dev libxxhash-dev libzstd-dev make nlohmann-json3-dev \
    pkgconf zlib1g-dev "$@"
}

install_test_packages() {
  install_build_packages bindfs bzip2 git libcpp-httplib-dev liblzo2-dev lz4 openssl rsync \
    sqlite3 strace unzip vim-tiny xz-utils zip zstd "$@"
}

# install_from_conda_forge FOLDER PACKAGE...: does nothing if the folder has just those already.
install_from_conda_forge() {
  local folder=$1
  shift
  [[ $(cat "$folder/asked-for" 2>/dev/null) != "$*" ]] || return 0
  command -v micromamba >/dev/null ||
    fail "this needs $* from conda-forge; install micromamba and run it again"
  say "fetching $*"
  rm -rf "$folder"
  micromamba create --quiet -y -p "$folder" --override-channels -c conda-forge "$@" </dev/null >&2
  echo "$*" >"$folder/asked-for"
}

# Prints a value for CXX. Left alone, clang may take the standard library of an older GCC.
clang_command() {
  echo "clang++-22 --gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)")"
}

# build FOLDER TARGET [CMAKE OPTION...]: quiet unless there is work to do or it fails.
build() {
  local folder=$1 target=$2 log
  shift 2
  mkdir -p "$folder"
  log=$folder/build.log
  [[ -e $log ]] || say "building in $folder; the first time takes a few minutes"
  (
    flock 9
    if ! {
      if [[ $(cat "$folder/options" 2>/dev/null) != "$*" || ! -e $folder/CMakeCache.txt ]]; then
        cmake -S "$root" -B "$folder" "$@" && echo "$*" >"$folder/options"
      fi && cmake --build "$folder" --target "$target" --parallel "$(nproc)"
    } </dev/null >"$log" 2>&1; then
      tail -n 60 "$log" >&2
      fail "the build failed; all of its output is in $log"
    fi
  ) 9>"$folder/lock"
}

# build_release TARGET: in the one optimised build that all tests and the benchmark share.
release=$root/build/test
build_release() { build "$release" "$1" -DSEQFS_WERROR=ON; }

# build_java SOURCES FOLDER: fetches the jars that SOURCES/pom.xml names from Maven Central, lists
# them in FOLDER/jars, and compiles into FOLDER/classes. What is up to date may be in use, and is
# left alone.
build_java() {
  local sources=$1 folder=$2
  mkdir -p "$folder"
  if [[ ! $folder/jars -nt $sources/pom.xml ]]; then
    say "fetching the jars of $sources"
    mvn --quiet --batch-mode -f "$sources/pom.xml" -Dmdep.outputFile="$folder/jars.new" \
      org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath >&2
    mv "$folder/jars.new" "$folder/jars"
  fi
  if [[ ! -e $folder/compiled || -n $(find "$sources" -newer "$folder/compiled") ]]; then
    javac --release 25 -nowarn -proc:none -d "$folder/classes" -cp "$(<"$folder/jars")" \
      "$sources"/*.java
    touch "$folder/compiled"
  fi
}

# Compiles the judge, which reads and writes containers with Hadoop's own classes.
build_judge() {
  local folder=$root/build/judge
  exclusively java build_java "$root/tests/hadoop" "$folder"
  export SEQFS_JUDGE_CLASSPATH
  SEQFS_JUDGE_CLASSPATH=$folder/classes:$(<"$folder/jars")
}
