import java.io.BufferedReader;
import java.io.File;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.security.PrivilegedExceptionAction;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.client.HdfsDataInputStream;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;

/**
 * A NameNode and a DataNode on loopback, until stdin ends. Each request is a line of words between
 * tabs, and each reply a line that starts with "ok" or "error".
 *
 * <p>Arguments: a folder that is on the class path and holds server.p12; "simple" or "kerberos";
 * the block size; the entries on a page of a listing.
 */
public final class HdfsServer {
  private static final PrintStream REPLIES = System.out;

  private final Configuration conf = new HdfsConfiguration();
  private final MiniDFSCluster cluster;
  private final Map<Path, FSDataOutputStream> writers = new HashMap<>();
  private Realm realm;

  private HdfsServer(File folder, boolean secure, String blockSize, String page) throws Exception {
    conf.set("dfs.blocksize", blockSize);
    conf.set("dfs.ls.limit", page);
    conf.set("dfs.namenode.fs-limits.min-block-size", "0");
    conf.set("dfs.client.read.shortcircuit", "false");
    conf.set("hadoop.tmp.dir", new File(folder, "tmp").getPath());
    conf.set("hadoop.http.temp.dir", new File(folder, "jetty").getPath());
    conf.set("dfs.http.policy", secure ? "HTTPS_ONLY" : "HTTP_AND_HTTPS");
    conf.set("dfs.namenode.https-address", "127.0.0.1:0");
    conf.set("dfs.datanode.https.address", "127.0.0.1:0");
    writeTlsSettings(folder);
    if (secure) requireKerberos(folder);
    cluster = new MiniDFSCluster.Builder(conf, new File(folder, "dfs")).build();
    cluster.waitActive();
  }

  private static void writeTlsSettings(File folder) throws Exception {
    Configuration tls = new Configuration(false);
    tls.set("ssl.server.keystore.location", new File(folder, "server.p12").getPath());
    tls.set("ssl.server.keystore.type", "pkcs12");
    tls.set("ssl.server.keystore.password", "password");
    tls.set("ssl.server.keystore.keypassword", "password");
    try (OutputStream out = new FileOutputStream(new File(folder, "ssl-server.xml"))) {
      tls.writeXml(out);
    }
  }

  private void requireKerberos(File folder) throws Exception {
    realm = new Realm(folder);
    String keytab = realm.keytab().getPath();
    conf.set("hadoop.security.authentication", "kerberos");
    for (String node : new String[] {"dfs.namenode", "dfs.datanode"}) {
      conf.set(node + ".kerberos.principal", Realm.HDFS);
      conf.set(node + ".keytab.file", keytab);
    }
    conf.set("dfs.web.authentication.kerberos.principal", Realm.HTTP);
    conf.set("dfs.web.authentication.kerberos.keytab", keytab);
    conf.set("hadoop.http.filter.initializers", "org.apache.hadoop.hdfs.web.AuthFilterInitializer");
    conf.set("hadoop.http.authentication.type", "kerberos");
    conf.set("hadoop.http.authentication.kerberos.principal", Realm.HTTP);
    conf.set("hadoop.http.authentication.kerberos.keytab", keytab);
    conf.set("dfs.block.access.token.enable", "true");
    conf.set("dfs.data.transfer.protection", "authentication");
    UserGroupInformation.setConfiguration(conf);
  }

  private int port(String name) {
    NameNode names = cluster.getNameNode();
    DataNode data = cluster.getDataNodes().get(0);
    return switch (name) {
      case "rpc" -> cluster.getNameNodePort();
      case "http" -> names.getHttpAddress().getPort();
      case "https" -> names.getHttpsAddress().getPort();
      case "data" -> data.getInfoPort();
      default -> throw new IllegalArgumentException(name);
    };
  }

  private <T> T as(String user, PrivilegedExceptionAction<T> action) throws Exception {
    return UserGroupInformation.getUGIFromTicketCache(realm.logIn(user).getPath(), user)
        .doAs(action);
  }

  /** Writes a token file as `hdfs fetchdt` does, and returns the token as a URL has it. */
  private String fetchToken(String user, String file) throws Exception {
    Credentials tokens = new Credentials();
    Token<?> token =
        as(user, () -> FileSystem.get(cluster.getURI(), conf).addDelegationTokens(user, tokens)[0]);
    tokens.writeTokenStorageFile(new Path("file://" + file), conf);
    return token.encodeToUrlString();
  }

  private String cancelToken(String encoded) throws Exception {
    Token<?> token = new Token<>();
    token.decodeFromUrlString(encoded);
    token.cancel(conf);
    return "";
  }

  /** Adds a local file's bytes so that readers can see them, and keeps the file open. */
  private String append(FileSystem files, File local, Path path) throws Exception {
    if (!writers.containsKey(path)) {
      writers.put(path, files.exists(path) ? files.append(path) : files.create(path));
    }
    writers.get(path).write(Files.readAllBytes(local.toPath()));
    writers.get(path).hflush();
    return "";
  }

  /** Starts a file without a flush, and returns how much of it has got to where readers see it. */
  private long stream(FileSystem files, File local, Path path) throws Exception {
    writers.put(path, files.create(path));
    writers.get(path).write(Files.readAllBytes(local.toPath()));
    while (true) {
      try (HdfsDataInputStream in = (HdfsDataInputStream) files.open(path)) {
        if (in.getVisibleLength() > 0) return in.getVisibleLength();
      }
      Thread.sleep(10);
    }
  }

  private Object answer(String[] words) throws Exception {
    DistributedFileSystem files = cluster.getFileSystem();
    switch (words[0]) {
      case "port":
        return port(words[1]);
      case "put":
        files.copyFromLocalFile(false, true, new Path(words[1]), new Path(words[2]));
        return "";
      case "append":
        return append(files, new File(words[1]), new Path(words[2]));
      case "stream":
        return stream(files, new File(words[1]), new Path(words[2]));
      case "close":
        writers.remove(new Path(words[1])).close();
        return "";
      case "length":
        return files.getFileStatus(new Path(words[1])).getLen();
      case "snapshot":
        files.allowSnapshot(new Path(words[1]));
        return files.createSnapshot(new Path(words[1]), words[2]);
      case "dfs":
        return new FsShell(files.getConf()).run(words[1].split(" "));
      case "kinit":
        return realm.logIn(words[1]);
      case "token":
        return fetchToken(words[1], words[2]);
      case "cancel":
        return as(words[1], () -> cancelToken(words[2]));
      default:
        throw new IllegalArgumentException(words[0]);
    }
  }

  private void serve() throws Exception {
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      try {
        REPLIES.println("ok " + answer(line.split("\t")));
      } catch (Exception failure) {
        REPLIES.println("error " + failure.toString().replace('\n', ' '));
      }
    }
  }

  public static void main(String[] args) {
    System.setOut(System.err);
    try {
      new HdfsServer(new File(args[0]), args[1].equals("kerberos"), args[2], args[3]).serve();
    } catch (Throwable failure) {
      failure.printStackTrace();
    }
    // The servers' threads would keep the JVM alive.
    Runtime.getRuntime().halt(0);
  }
}
