# shellcheck shell=bash
# Installs the real servers that tests and the benchmark start. Source common.sh first.

# Fills build/cluster: Hadoop and Spark from Maven Central, SeaweedFS and rclone from conda-forge.
build_cluster() {
  local folder=${root:?}/build/cluster sources=$root/tests/cluster
  install_packages curl iproute2 openssl util-linux
  mkdir -p "$folder"
  if [[ ! -x $folder/s3/bin/weed || ! -x $folder/s3/bin/rclone ]]; then
    if ! command -v micromamba >/dev/null; then
      say "the S3 server comes from conda-forge; install micromamba and run this again"
      return 1
    fi
    say "fetching SeaweedFS and rclone"
    rm -rf "$folder/s3"
    micromamba create --quiet -y -p "$folder/s3" --override-channels -c conda-forge \
      seaweedfs=4.18 rclone=1.73 </dev/null >&2
  fi
  if [[ ! $folder/jars -nt $sources/pom.xml ]]; then
    say "fetching the jars of HDFS and Spark"
    mvn --quiet --batch-mode -f "$sources/pom.xml" -Dmdep.outputFile="$folder/jars.new" \
      org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath >&2
    mv "$folder/jars.new" "$folder/jars"
  fi
  javac -nowarn -proc:none -d "$folder/classes" -cp "$(<"$folder/jars")" "$sources"/*.java
  export SEQFS_CLUSTER=$folder
}
