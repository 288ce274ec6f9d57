import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapred.join.TupleWritable;
import org.apache.hadoop.typedbytes.TypedBytesWritable;

/** Writes a SequenceFile of seeded, awkward values for each class that Hadoop ships. */
@SuppressWarnings({"deprecation", "rawtypes", "unchecked"})
final class Samples {
  /** As users declare the class of an array's elements. */
  public static final class TextArray extends ArrayWritable {
    public TextArray() {
      super(Text.class);
    }
  }

  private static final double[] ODD_NUMBERS = {
    0, -0.0, 1, 0.001, 9.999e-4, 1e7, 9999999, 1e23, 2e23, 1e-5, 100, Double.NaN,
    Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE, 2 * Double.MIN_VALUE,
    Double.MAX_VALUE, Float.MIN_VALUE, Float.MAX_VALUE, 7.038531e-26
  };
  private static final int[] ODD_BYTES = {
    'a', 0, '\t', '"', 0x7f, 0x80, 0x90, 0xa0, 0xbf, 0xc0, 0xc2, 0xe0, 0xe1, 0xed, 0xf0, 0xf4, 0xff
  };
  private static final String[] ODD_TEXT = {"a", "b", "é", "日", "😀", "ｚ", "\t", "\n", "\\", "\0", " "};

  private final Random random = new Random(1);
  private final Configuration conf;

  private Samples(Configuration conf) {
    this.conf = conf;
  }

  private long integer() {
    return random.nextLong() >> random.nextInt(64);
  }

  private double number(boolean isFloat) {
    return switch (random.nextInt(4)) {
      case 0 -> ODD_NUMBERS[random.nextInt(ODD_NUMBERS.length)];
      case 1 -> random.nextInt(1000) * Math.pow(10, random.nextInt(24) - 12);
      default -> isFloat ? Float.intBitsToFloat(random.nextInt()) : Double.longBitsToDouble(random.nextLong());
    };
  }

  private byte[] bytes(int size) {
    byte[] bytes = new byte[size];
    for (int i = 0; i < size; i++) bytes[i] = (byte) ODD_BYTES[random.nextInt(ODD_BYTES.length)];
    return bytes;
  }

  private String string() {
    StringBuilder text = new StringBuilder();
    for (int i = random.nextInt(12); i > 0; i--) text.append(ODD_TEXT[random.nextInt(ODD_TEXT.length)]);
    return text.toString();
  }

  private Map<String, Supplier<Writable>> simpleClasses() {
    Map<String, Supplier<Writable>> all = new LinkedHashMap<>();
    all.put("Text", () -> random.nextBoolean() ? new Text(string()) : new Text(bytes(random.nextInt(20))));
    all.put("Bytes", () -> new BytesWritable(bytes(random.nextInt(6))));
    all.put("UTF8", () -> new UTF8(random.nextInt(9) == 0 ? string() + "\ud83d" : string()));
    all.put("Null", NullWritable::get);
    all.put("Byte", () -> new ByteWritable((byte) integer()));
    all.put("Short", () -> new ShortWritable((short) integer()));
    all.put("Int", () -> new IntWritable((int) integer()));
    all.put("Long", () -> new LongWritable(integer()));
    all.put("VInt", () -> new VIntWritable((int) integer()));
    all.put("VLong", () -> new VLongWritable(integer()));
    all.put("Boolean", () -> new BooleanWritable(random.nextBoolean()));
    all.put("Float", () -> new FloatWritable((float) number(true)));
    all.put("Double", () -> new DoubleWritable(number(false)));
    all.put("MD5", () -> new MD5Hash(bytes(16)));
    return all;
  }

  private Writable simple() {
    return new ArrayList<>(simpleClasses().values()).get(random.nextInt(14)).get();
  }

  private Writable member(int depth) {
    return switch (depth > 2 ? 9 : random.nextInt(12)) {
      case 0 -> map(random.nextInt(15), depth + 1);
      case 1 -> object(depth + 1);
      default -> simple();
    };
  }

  private MapWritable map(int size, int depth) {
    MapWritable map = new MapWritable();
    // Hadoop reads all records into one map, and fails unless they give the classes the same ids.
    for (Writable named : List.of(new UTF8(), new ByteWritable(), new ShortWritable(), new DoubleWritable())) {
      map.put(named, named);
    }
    map.clear();
    int[] inBucket = new int[64]; // A ninth key in one makes a tree, whose order differs from run to run.
    for (int i = 0; i < size; i++) {
      Writable key = random.nextInt(30) == 0 ? map(1, 9) : simple();
      if (++inBucket[(key.hashCode() ^ key.hashCode() >>> 16) & 63] <= 8) map.put(key, member(depth));
    }
    return map;
  }

  private ObjectWritable object(int depth) {
    ObjectWritable object =
        switch (random.nextInt(12)) {
          case 0 -> new ObjectWritable(string());
          case 1 -> new ObjectWritable(int.class, (int) integer());
          case 2 -> new ObjectWritable(double.class, number(false));
          case 3 -> new ObjectWritable(char.class, 'é');
          case 4 -> new ObjectWritable(boolean.class, random.nextBoolean());
          case 5 -> new ObjectWritable(Text.class, null);
          case 6 -> new ObjectWritable(TimeUnit.DAYS);
          case 7 -> new ObjectWritable(Writable.class, new Text(string()));
          case 8 -> new ObjectWritable(map(random.nextInt(4), depth + 1));
          default -> new ObjectWritable(new LongWritable(integer()));
        };
    object.setConf(conf);
    return object;
  }

  private Writable tuple() throws IOException {
    Writable[] members = new Writable[random.nextInt(5)];
    for (int i = 0; i < members.length; i++) members[i] = simple();
    // Only a join can mark the members as written, so the bytes are put together here.
    int written = random.nextInt(1 << members.length);
    DataOutputBuffer out = new DataOutputBuffer();
    WritableUtils.writeVInt(out, members.length);
    WritableUtils.writeVLong(out, written);
    for (Writable member : members) Text.writeString(out, member.getClass().getName());
    for (int i = 0; i < members.length; i++) {
      if ((written >> i & 1) != 0) members[i].write(out);
    }
    DataInputBuffer in = new DataInputBuffer();
    in.reset(out.getData(), out.getLength());
    TupleWritable tuple = new TupleWritable();
    tuple.readFields(in);
    return tuple;
  }

  private Object typed(int depth) {
    return typed(random.nextInt(depth > 2 ? 8 : 11), depth);
  }

  private Object typed(int kind, int depth) {
    if (kind == 10) {
      Map<Object, Object> map = new HashMap<>();
      int keyKind = random.nextInt(8); // Hadoop sorts the keys, so they have to be of one kind.
      for (int i = random.nextInt(9); i > 0; i--) map.put(typed(keyKind, 0), typed(depth + 1));
      return map;
    }
    // An ArrayList becomes a vector, and any other list a list.
    List<Object> list = kind == 8 ? new ArrayList<>() : new java.util.LinkedList<>();
    for (int i = kind >= 8 ? random.nextInt(4) : 0; i > 0; i--) list.add(typed(depth + 1));
    Object[] choices = {
      new org.apache.hadoop.record.Buffer(bytes(3)), (byte) integer(), random.nextBoolean(),
      (int) integer(), integer(), (float) number(true), number(false), string(), list, list
    };
    return choices[kind];
  }

  private interface Source {
    Writable next(int number) throws IOException;
  }

  private void write(Path path, int count, Source keys, Source values) throws IOException {
    try (SequenceFile.Writer writer =
        SequenceFile.createWriter(
            conf,
            SequenceFile.Writer.file(path),
            SequenceFile.Writer.keyClass(keys.next(0).getClass()),
            SequenceFile.Writer.valueClass(values.next(0).getClass()),
            SequenceFile.Writer.compression(SequenceFile.CompressionType.NONE))) {
      for (int i = 0; i < count; i++) writer.append(keys.next(i), values.next(i));
    }
  }

  /** Those that Hadoop prints go to "printable", and those that it does not to "other". */
  private void writeAll(Path folder) throws IOException {
    Path printable = new Path(folder, "printable");
    for (var named : simpleClasses().entrySet()) {
      Source source = _ -> named.getValue().get();
      write(new Path(printable, named.getKey()), 5000, source, source);
    }
    // The maps grow late in the file, where it is read by another thread.
    write(new Path(printable, "Map"), 12000, IntWritable::new, i -> map(random.nextInt(6 + i / 300), 1));
    write(new Path(printable, "Object"), 2000, IntWritable::new, _ -> object(0));
    write(new Path(printable, "Tuple"), 2000, _ -> tuple(), _ -> tuple());
    Source typedBytes =
        _ -> {
          TypedBytesWritable bytes = new TypedBytesWritable();
          bytes.setValue(typed(0));
          return bytes;
        };
    write(new Path(printable, "TypedBytes"), 2000, typedBytes, typedBytes);
    write(new Path(printable, "EnumSet"), 3, IntWritable::new,
        i -> new EnumSetWritable(i == 0 ? null : i == 1 ? EnumSet.noneOf(TimeUnit.class)
            : EnumSet.of(TimeUnit.DAYS, TimeUnit.HOURS), TimeUnit.class));

    Path other = new Path(folder, "other");
    TextArray array = new TextArray();
    array.set(new Writable[] {new Text("a"), new Text("b")});
    write(new Path(other, "TextArray"), 1, IntWritable::new, _ -> array);
    MapWritable holder = new MapWritable();
    holder.put(new Text("tags"), array);
    write(new Path(other, "Holder"), 1, IntWritable::new, _ -> holder);
    SortedMapWritable sorted = new SortedMapWritable();
    sorted.put(new Text("b"), new DoubleWritable(2));
    sorted.put(new Text("a"), NullWritable.get());
    write(new Path(other, "SortedMap"), 1, IntWritable::new, _ -> sorted);
    write(new Path(other, "Primitives"), 1, _ -> new ArrayPrimitiveWritable(new float[] {1.5f, -0f}),
        _ -> new ObjectWritable(new int[] {1, -2}));
    Writable[][] rows = {{new IntWritable(1), new IntWritable(2)}, {}};
    write(new Path(other, "TwoD"), 1, IntWritable::new, _ -> new TwoDArrayWritable(IntWritable.class, rows));
  }

  static void write(Path folder, Configuration conf) throws IOException {
    new Samples(conf).writeAll(folder);
  }
}
