package weir.lab.hop;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import org.apache.hop.core.database.DatabaseMeta;
import org.h2.tools.Server;

/** An H2 server on loopback. Each row of its view "accounts" takes 2 ms, as if it were far away. */
final class Database {
  static final String NAME = "warehouse";

  private Database() {}

  static DatabaseMeta start() throws SQLException {
    try (Connection connection =
            DriverManager.getConnection("jdbc:h2:mem:lab;DB_CLOSE_DELAY=-1", "lab", "lab");
        Statement sql = connection.createStatement()) {
      sql.execute("CREATE ALIAS pause FOR 'java.lang.Thread.sleep(long)'");
      sql.execute("CREATE TABLE owners(id BIGINT PRIMARY KEY, owner VARCHAR(40))");
      sql.execute("INSERT INTO owners SELECT x, 'owner ' || x FROM SYSTEM_RANGE(1, 20)");
      sql.execute("CREATE VIEW accounts AS SELECT id, CONCAT(owner, pause(2)) owner FROM owners");
    }
    int port = Server.createTcpServer("-tcpPort", "0", "-tcpDaemon").start().getPort();
    // Hop takes a name that starts with "mem:" for a database in its own process.
    DatabaseMeta database = new DatabaseMeta(NAME, "H2", "Native", "", "lab", "", "lab", "lab");
    database.setManualUrl("jdbc:h2:tcp://127.0.0.1:" + port + "/mem:lab");
    return database;
  }
}
