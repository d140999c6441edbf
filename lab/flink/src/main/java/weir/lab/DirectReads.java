package weir.lab;

import java.util.Collection;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.DBOptions;

/** Makes RocksDB's misses go to the disk, as they do where the system has no memory to spare. */
@SuppressWarnings({"deprecation", "removal"}) // Only this name is in both Flink 1.20 and 2.
public final class DirectReads
    implements org.apache.flink.contrib.streaming.state.RocksDBOptionsFactory {
  private static final long serialVersionUID = 1;

  @Override
  public DBOptions createDBOptions(DBOptions options, Collection<AutoCloseable> toClose) {
    return options.setUseDirectReads(true);
  }

  @Override
  public ColumnFamilyOptions createColumnOptions(
      ColumnFamilyOptions options, Collection<AutoCloseable> toClose) {
    return options;
  }
}
