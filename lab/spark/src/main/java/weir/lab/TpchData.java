package weir.lab;

import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.Iterator;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** The TPC-H tables, as Parquet files in the cache. */
final class TpchData {
  private static final double SCALE = 0.5;
  private static final int FILES = 8;

  private TpchData() {}

  /** Makes each table a view, and generates those that the cache lacks. */
  static void register(SparkSession sql, JavaSparkContext spark) {
    for (TpchTable<?> table : TpchTable.getTables()) {
      String name = table.getTableName();
      Path folder = Path.of(System.getProperty("lab.cache"), "tpch-" + SCALE, name);
      if (!Files.exists(folder.resolve("_SUCCESS"))) {
        int files = table == TpchTable.NATION || table == TpchTable.REGION ? 1 : FILES;
        JavaRDD<Row> rows =
            spark
                .parallelize(IntStream.rangeClosed(1, files).boxed().toList(), files)
                .flatMap(part -> rows(TpchTable.getTable(name), part, files));
        sql.createDataFrame(rows, schema(table))
            .write()
            .mode("overwrite")
            .parquet(folder.toString());
      }
      sql.read().schema(schema(table)).parquet(folder.toString()).createOrReplaceTempView(name);
    }
  }

  private static <E extends TpchEntity> Iterator<Row> rows(
      TpchTable<E> table, int part, int parts) {
    return StreamSupport.stream(table.createGenerator(SCALE, part, parts).spliterator(), false)
        .map(row -> RowFactory.create(table.getColumns().stream().map(c -> cell(c, row)).toArray()))
        .iterator();
  }

  private static <E extends TpchEntity> Object cell(TpchColumn<E> column, E row) {
    return switch (column.getType().getBase()) {
      case IDENTIFIER -> column.getIdentifier(row);
      case INTEGER -> column.getInteger(row);
      case DOUBLE -> column.getDouble(row);
      case DATE -> LocalDate.ofEpochDay(column.getDate(row));
      case VARCHAR -> column.getString(row);
    };
  }

  private static StructType schema(TpchTable<?> table) {
    StructType schema = new StructType();
    for (TpchColumn<?> column : table.getColumns()) {
      schema = schema.add(column.getColumnName(), type(column));
    }
    return schema;
  }

  private static DataType type(TpchColumn<?> column) {
    return switch (column.getType().getBase()) {
      case IDENTIFIER -> DataTypes.LongType;
      case INTEGER -> DataTypes.IntegerType;
      case DOUBLE -> DataTypes.DoubleType;
      case DATE -> DataTypes.DateType;
      case VARCHAR -> DataTypes.StringType;
    };
  }
}
