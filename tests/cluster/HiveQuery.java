import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Runs statements in Spark SQL with an embedded Hive metastore.
 *
 * <p>Arguments: a folder to work in, then the statements. Prints each row of their results, and an
 * empty line. It then waits for stdin to end, so that its sockets can be looked at.
 */
public final class HiveQuery {
  public static void main(String[] args) throws Exception {
    System.setProperty("derby.system.home", args[0]);
    try (SparkSession spark =
        SparkSession.builder()
            .master("local[2]")
            .config("spark.ui.enabled", "false")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.sql.shuffle.partitions", "2")
            .config("spark.sql.warehouse.dir", args[0] + "/warehouse")
            .config("spark.hadoop.hive.exec.scratchdir", args[0] + "/scratch")
            .enableHiveSupport()
            .getOrCreate()) {
      for (int i = 1; i < args.length; i++) {
        for (Row row : spark.sql(args[i]).collectAsList()) System.out.println(row.mkString(","));
      }
      System.out.println();
      System.in.readAllBytes();
    }
  }
}
