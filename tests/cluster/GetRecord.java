import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.MapFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.lib.output.MapFileOutputFormat;

/**
 * Prints one file of NAME.map or of a folder of MapFiles. That is Hadoop's quickest way, since
 * `hadoop fs -text` would read every record before it. Arguments: the container and the key.
 */
public final class GetRecord {
  public static void main(String[] args) throws Exception {
    BytesWritable content = new BytesWritable();
    Configuration conf = new Configuration();
    Path container = new Path(args[0]);
    MapFile.Reader[] parts =
        args[0].endsWith(".map")
            ? new MapFile.Reader[] {new MapFile.Reader(container, conf)}
            : MapFileOutputFormat.getReaders(container, conf);
    for (MapFile.Reader part : parts) {
      if (part.get(new Text(args[1]), content) == null) continue;
      System.out.write(content.getBytes(), 0, content.getLength());
      System.out.flush();
      System.exit(0);
    }
    System.exit(1);
  }
}
