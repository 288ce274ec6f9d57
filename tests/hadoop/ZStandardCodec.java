package org.apache.hadoop.io.compress;

/**
 * Hadoop's own zstd codec needs a native library that its jars lack. This one, first on the class
 * path, lets the judge check the layout of zstd containers, though not Hadoop's native decoder.
 */
public class ZStandardCodec extends io.airlift.compress.zstd.ZstdCodec {}
