import java.io.File;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import org.apache.kerby.kerberos.kerb.client.KrbClient;
import org.apache.kerby.kerberos.kerb.server.SimpleKdcServer;

/** A Kerberos realm on loopback. Its krb5.conf, keytab and ticket caches go into one folder. */
final class Realm {
  static final String NAME = "SEQFS.TEST";
  static final String HDFS = "hdfs/localhost@" + NAME;
  static final String HTTP = "HTTP/localhost@" + NAME;

  private final SimpleKdcServer kdc = new SimpleKdcServer();
  private final File folder;

  Realm(File folder) throws Exception {
    this.folder = folder;
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    kdc.setWorkDir(folder);
    kdc.setKdcRealm(NAME);
    kdc.setKdcHost("127.0.0.1");
    kdc.setAllowUdp(false);
    kdc.setKdcTcpPort(port);
    kdc.init();
    kdc.start();
    kdc.createAndExportPrincipals(keytab(), HDFS, HTTP);

    // In place of Kerby's own, which would let clients ask DNS.
    File settings = new File(folder, "krb5.conf");
    Files.delete(settings.toPath());
    Files.writeString(
        settings.toPath(),
        """
        [libdefaults]
          default_realm = %1$s
          udp_preference_limit = 1
          dns_lookup_kdc = false
          dns_lookup_realm = false
          dns_uri_lookup = false
          dns_canonicalize_hostname = false
          qualify_shortname = ""
          rdns = false
        [realms]
          %1$s = {
            kdc = 127.0.0.1:%2$d
          }
        [domain_realm]
          localhost = %1$s
        """
            .formatted(NAME, port));
    System.setProperty("java.security.krb5.conf", settings.getPath());
  }

  File keytab() {
    return new File(folder, "servers.keytab");
  }

  /** Does what kinit does, and returns the ticket cache. */
  File logIn(String user) throws Exception {
    File cache = new File(folder, user + ".tickets");
    if (!cache.exists()) {
      String principal = user + "@" + NAME;
      kdc.createPrincipal(principal, user);
      KrbClient client = kdc.getKrbClient();
      client.storeTicket(client.requestTgt(principal, user), cache);
    }
    return cache;
  }
}
