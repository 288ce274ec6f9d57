# shellcheck shell=bash
# Installs the real servers that tests and the benchmark start. Source common.sh first.

# Fills build/cluster: Hadoop and Spark from Maven Central, SeaweedFS and rclone from conda-forge.
build_cluster() {
  local folder=${root:?}/build/cluster
  install_packages curl iproute2 openssl util-linux
  exclusively conda install_from_conda_forge "$folder/s3" seaweedfs=4.18 rclone=1.73
  exclusively java build_java "$root/tests/cluster" "$folder"
  export SEQFS_CLUSTER=$folder
}
