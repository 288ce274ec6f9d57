import java.util.List;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.SnappyCodec;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapFileOutputFormat;
import org.apache.hadoop.mapred.SequenceFileOutputFormat;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/**
 * Reads a container with Spark in local mode, and writes each file reversed under "reversed/".
 *
 * <p>Arguments: the input, and a folder for the outputs "sequence" and "map". Prints how many
 * splits had records, each record's key, and an empty line. It then waits for stdin to end, so that
 * its sockets can be looked at.
 */
public final class SparkJob {
  private static byte[] reversed(byte[] bytes) {
    byte[] result = new byte[bytes.length];
    for (int i = 0; i < bytes.length; i++) result[i] = bytes[bytes.length - 1 - i];
    return result;
  }

  private static JavaPairRDD<Text, BytesWritable> output(JavaPairRDD<String, byte[]> files) {
    return files.mapToPair(
        file ->
            new Tuple2<>(new Text("reversed/" + file._1), new BytesWritable(reversed(file._2))));
  }

  public static void main(String[] args) throws Exception {
    SparkConf settings =
        new SparkConf()
            .setMaster("local[2]")
            .setAppName("round trip")
            .set("spark.ui.enabled", "false")
            .set("spark.driver.host", "127.0.0.1")
            .set("spark.driver.bindAddress", "127.0.0.1");
    try (JavaSparkContext spark = new JavaSparkContext(settings)) {
      // Hadoop reuses its Writables, so they are copied at once.
      JavaPairRDD<String, byte[]> files =
          spark
              .sequenceFile(args[0], Text.class, BytesWritable.class)
              .mapToPair(record -> new Tuple2<>(record._1.toString(), record._2.copyBytes()))
              .cache();
      List<List<String>> splits = files.keys().glom().collect();

      JobConf job = new JobConf(spark.hadoopConfiguration());
      job.set("mapreduce.output.fileoutputformat.compress", "true");
      job.set("mapreduce.output.fileoutputformat.compress.type", "BLOCK");
      job.set("mapreduce.output.fileoutputformat.compress.codec", SnappyCodec.class.getName());
      output(files.repartition(5))
          .saveAsHadoopFile(
              args[1] + "/sequence",
              Text.class,
              BytesWritable.class,
              SequenceFileOutputFormat.class,
              job);
      output(files.sortByKey(true, 3))
          .saveAsHadoopFile(
              args[1] + "/map", Text.class, BytesWritable.class, MapFileOutputFormat.class);

      System.out.println(splits.stream().filter(keys -> !keys.isEmpty()).count());
      for (List<String> keys : splits) {
        for (String key : keys) System.out.println(key);
      }
      System.out.println();
      System.in.readAllBytes();
    }
  }
}
