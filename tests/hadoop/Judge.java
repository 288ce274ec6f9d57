import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BloomMapFile;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.MapFile;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.SequenceFileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.MapFileOutputFormat;
import org.apache.hadoop.mapreduce.lib.partition.HashPartitioner;
import org.apache.hadoop.tools.HadoopArchives;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.hadoop.util.Tool;

/**
 * Stock Hadoop, driven by the tests over stdin and stdout. A message is a count and that many byte
 * strings, each after its length. A request starts with a command, a reply with "ok" or "error".
 * Keys and values travel serialized.
 */
@SuppressWarnings({"rawtypes", "unchecked"})
public final class Judge {
  private static final Configuration CONF = new Configuration();

  /** An order that nothing in a MapFile records. */
  private static final class Reversed extends WritableComparator {
    Reversed(Class<? extends WritableComparable> keyClass) {
      super(keyClass, true);
    }

    @Override
    public int compare(WritableComparable a, WritableComparable b) {
      return b.compareTo(a);
    }
  }

  private interface Sink {
    void append(Writable key, Writable value) throws IOException;
  }

  private final List<byte[]> request;
  private final List<byte[]> reply = new ArrayList<>();
  private int next;

  private Judge(List<byte[]> request) {
    this.request = request;
  }

  private String word() {
    return new String(request.get(next++), StandardCharsets.UTF_8);
  }

  private Writable object(Class<?> type) throws IOException {
    Writable object = create(type);
    DataInputBuffer in = new DataInputBuffer();
    byte[] bytes = request.get(next++);
    in.reset(bytes, bytes.length);
    object.readFields(in);
    return object;
  }

  private static Writable create(Class<?> type) {
    return (Writable) ReflectionUtils.newInstance(type, CONF);
  }

  private static byte[] bytesOf(Writable object) throws IOException {
    DataOutputBuffer out = new DataOutputBuffer();
    object.write(out);
    return Arrays.copyOf(out.getData(), out.getLength());
  }

  private void say(String text) {
    reply.add(text.getBytes(StandardCharsets.UTF_8));
  }

  /** KIND PATH KEYCLASS VALUECLASS MODE CODEC PARTS, then keys and values. */
  private void write() throws Exception {
    String kind = word();
    Path path = new Path(word());
    Class keyClass = Class.forName(word());
    Class valueClass = Class.forName(word());
    SequenceFile.CompressionType mode = SequenceFile.CompressionType.valueOf(word());
    String codecName = word();
    int parts = Integer.parseInt(word());
    CompressionCodec codec =
        codecName.isEmpty()
            ? null
            : (CompressionCodec) ReflectionUtils.newInstance(Class.forName(codecName), CONF);
    List<List<Writable[]>> partitions = new ArrayList<>();
    for (int i = 0; i < Math.max(parts, 1); i++) {
      partitions.add(new ArrayList<>());
    }
    while (next < request.size()) {
      Writable[] record = {object(keyClass), object(valueClass)};
      partitions.get(new HashPartitioner().getPartition(record[0], null, partitions.size())).add(record);
    }

    SequenceFile.Metadata metadata = new SequenceFile.Metadata();
    metadata.set(new Text("written.by"), new Text("the judge"));
    for (int i = 0; i < partitions.size(); i++) {
      Path part = parts == 0 ? path : new Path(path, String.format("part-r-%05d", i));
      List<SequenceFile.Writer.Option> options = new ArrayList<>();
      options.add(SequenceFile.Writer.valueClass(valueClass));
      options.add(SequenceFile.Writer.compression(mode, codec));
      if (!kind.equals("append")) {
        options.add(SequenceFile.Writer.metadata(metadata));
      }
      if (kind.equals("sequence") || kind.equals("append")) {
        writeSequenceFile(part, keyClass, options, kind.equals("append"), partitions.get(i));
      } else {
        writeMapFile(part, keyClass, options, kind, partitions.get(i));
      }
    }
    if (parts > 0) {
      FileSystem.getLocal(CONF).create(new Path(path, "_SUCCESS")).close();
    }
  }

  private static void writeSequenceFile(
      Path path, Class keyClass, List<SequenceFile.Writer.Option> options, boolean append,
      List<Writable[]> records) throws IOException {
    Configuration conf = new Configuration(CONF);
    if (append) { // The checksummed filesystem refuses to append.
      conf.set("fs.file.impl", "org.apache.hadoop.fs.RawLocalFileSystem");
      conf.setBoolean("fs.file.impl.disable.cache", true);
    }
    options.add(SequenceFile.Writer.file(path));
    options.add(SequenceFile.Writer.keyClass(keyClass));
    options.add(SequenceFile.Writer.appendIfExists(append));
    try (SequenceFile.Writer writer =
        SequenceFile.createWriter(conf, options.toArray(new SequenceFile.Writer.Option[0]))) {
      appendAll(records, writer::append);
    }
  }

  private static void writeMapFile(
      Path path, Class keyClass, List<SequenceFile.Writer.Option> options, String kind,
      List<Writable[]> records) throws IOException {
    WritableComparator order =
        kind.equals("reversed") ? new Reversed(keyClass) : WritableComparator.get(keyClass, CONF);
    records.sort((a, b) -> order.compare((WritableComparable) a[0], (WritableComparable) b[0]));
    options.add(MapFile.Writer.comparator(order));
    SequenceFile.Writer.Option[] all = options.toArray(new SequenceFile.Writer.Option[0]);
    try (MapFile.Writer writer =
        kind.equals("bloom") ? new BloomMapFile.Writer(CONF, path, all) : new MapFile.Writer(CONF, path, all)) {
      appendAll(records, (key, value) -> writer.append((WritableComparable) key, value));
    }
  }

  private static void appendAll(List<Writable[]> records, Sink sink) throws IOException {
    for (Writable[] record : records) {
      sink.append(record[0], record[1]);
    }
  }

  /** PATH SPLITS: the keys and values that a job reads, in order of file and offset. */
  private void scan() throws IOException {
    JobConf job = new JobConf(CONF);
    SequenceFileInputFormat.setInputPaths(job, new Path(word()));
    SequenceFileInputFormat<Writable, Writable> format = new SequenceFileInputFormat<>();
    InputSplit[] splits = format.getSplits(job, Integer.parseInt(word()));
    Arrays.sort(splits, Comparator.comparing(split -> ((FileSplit) split).getPath()));
    for (InputSplit split : splits) {
      try (RecordReader<Writable, Writable> reader = format.getRecordReader(split, job, Reporter.NULL)) {
        Writable key = reader.createKey();
        Writable value = reader.createValue();
        while (reader.next(key, value)) {
          reply.add(bytesOf(key));
          reply.add(bytesOf(value));
        }
      }
    }
  }

  /** HOW PATH, then keys. Answers each with the number of hits and the first one's value. */
  private void get() throws IOException {
    String how = word();
    Path path = new Path(word());
    MapFile.Reader[] readers =
        how.equals("map") ? new MapFile.Reader[] {new BloomMapFile.Reader(path, CONF)}
            : MapFileOutputFormat.getReaders(path, CONF);
    while (next < request.size()) {
      WritableComparable key = (WritableComparable) object(readers[0].getKeyClass());
      List<Writable> hits = new ArrayList<>();
      if (how.equals("partitioned")) {
        hits.add(MapFileOutputFormat.getEntry(
            readers, new HashPartitioner(), key, create(readers[0].getValueClass())));
      } else {
        for (MapFile.Reader reader : readers) {
          hits.add(reader.get(key, create(reader.getValueClass())));
        }
      }
      hits.removeIf(hit -> hit == null);
      say(Integer.toString(hits.size()));
      reply.add(hits.isEmpty() ? new byte[0] : bytesOf(hits.get(0)));
    }
    for (MapFile.Reader reader : readers) {
      reader.close();
    }
  }

  /** PATH: the classes, mode and codec, then the names and values of the metadata. */
  private void header() throws IOException {
    try (SequenceFile.Reader reader =
        new SequenceFile.Reader(CONF, SequenceFile.Reader.file(new Path(word())))) {
      say(reader.getKeyClassName());
      say(reader.getValueClassName());
      say(reader.getCompressionType().name());
      say(reader.isCompressed() ? reader.getCompressionCodec().getClass().getName() : "");
      reader.getMetadata().getMetadata().forEach((name, value) -> say(name + "=" + value));
    }
  }

  /** PATH, then keys: the nanoseconds that looking them up takes, and their values' bytes. */
  private void timeGet() throws IOException {
    try (MapFile.Reader reader = new MapFile.Reader(new Path(word()), CONF)) {
      BytesWritable value = new BytesWritable();
      long bytes = 0;
      long start = System.nanoTime();
      while (next < request.size()) {
        reader.get((Text) object(Text.class), value);
        bytes += value.getLength();
      }
      say(Long.toString(System.nanoTime() - start));
      say(Long.toString(bytes));
    }
  }

  /** PATH: the nanoseconds that reading every key and value takes, and their number. */
  private void timeScan() throws IOException {
    long records = 0;
    long start = System.nanoTime();
    try (SequenceFile.Reader reader =
        new SequenceFile.Reader(CONF, SequenceFile.Reader.file(new Path(word())))) {
      Text key = new Text();
      BytesWritable value = new BytesWritable();
      while (reader.next(key, value)) {
        records++;
      }
    }
    say(Long.toString(System.nanoTime() - start));
    say(Long.toString(records));
  }

  /** Runs a tool with the rest of the request as its arguments. The reply is what it prints. */
  private void run(Tool tool) throws Exception {
    List<String> arguments = new ArrayList<>();
    while (next < request.size()) {
      arguments.add(word());
    }
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    System.setOut(new PrintStream(printed));
    try {
      if (tool.run(arguments.toArray(new String[0])) != 0) {
        throw new IOException("failed: " + arguments);
      }
    } finally {
      System.setOut(System.err);
    }
    reply.add(printed.toByteArray());
  }

  private List<byte[]> answer() {
    try {
      say("ok");
      String command = word();
      switch (command) {
        case "write" -> write();
        case "scan" -> scan();
        case "get" -> get();
        case "header" -> header();
        case "time-get" -> timeGet();
        case "time-scan" -> timeScan();
        case "samples" -> Samples.write(new Path(word()), CONF);
        case "fs" -> run(new FsShell(new Configuration(CONF)));
        case "archive" -> run(new HadoopArchives(new Configuration(CONF)));
        default -> throw new IllegalArgumentException(command);
      }
    } catch (Exception failure) {
      reply.clear();
      say("error");
      say(failure.toString());
    }
    return reply;
  }

  public static void main(String[] arguments) throws IOException {
    DataInputStream in = new DataInputStream(new BufferedInputStream(System.in));
    DataOutputStream out =
        new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)));
    System.setOut(System.err);
    while (true) {
      List<byte[]> request = new ArrayList<>();
      try {
        for (int count = in.readInt(); count > 0; count--) {
          request.add(in.readNBytes(in.readInt()));
        }
      } catch (EOFException end) {
        return;
      }
      List<byte[]> reply = new Judge(request).answer();
      out.writeInt(reply.size());
      for (byte[] bytes : reply) {
        out.writeInt(bytes.length);
        out.write(bytes);
      }
      out.flush();
    }
  }
}
