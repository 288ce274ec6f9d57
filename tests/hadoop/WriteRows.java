import java.io.BufferedReader;
import java.nio.file.Files;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.util.ReflectionUtils;

/** The benchmark's peer of `seqfs load`. Arguments: LINES OUTPUT MODE CODEC. */
public final class WriteRows {
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    CompressionCodec codec = (CompressionCodec) ReflectionUtils.newInstance(Class.forName(args[3]), conf);
    try (BufferedReader lines = Files.newBufferedReader(java.nio.file.Path.of(args[0]));
        SequenceFile.Writer writer =
            SequenceFile.createWriter(
                conf,
                SequenceFile.Writer.file(new Path(args[1])),
                SequenceFile.Writer.keyClass(Text.class),
                SequenceFile.Writer.valueClass(Text.class),
                SequenceFile.Writer.compression(SequenceFile.CompressionType.valueOf(args[2]), codec))) {
      Text key = new Text();
      Text value = new Text();
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        int tab = line.indexOf('\t');
        key.set(line.substring(0, tab));
        value.set(line.substring(tab + 1));
        writer.append(key, value);
      }
    }
  }
}
