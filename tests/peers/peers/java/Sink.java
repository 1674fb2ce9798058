import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.nio.file.StandardOpenOption.APPEND;

import io.apicurio.registry.utils.converter.avro.AvroData;
import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.RecordChangeEvent;
import io.debezium.engine.format.ChangeEventFormat;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.hadoop.conf.Configuration;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.transforms.Transformation;
import org.apache.parquet.avro.AvroParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalOutputFile;

/**
 * Runs the connector of ./connector.properties, and writes its one stream in each form of ./forms as Kafka Connect's
 * S3 sink would: OUT/FORM/TOPIC/partition=P/TOPIC+P+OFFSET.FORMAT. Arguments: OUT
 */
public class Sink {
  static final int PARTITIONS = 2;
  static final Path UPLOAD = Path.of("upload");
  static final Path KAFKA_OFFSETS = Path.of("kafka-offsets");
  static final JsonConverter KEYS = new JsonConverter();
  static final AvroData AVRO = new AvroData(1000);
  static final Configuration HADOOP = new Configuration(false);

  record Form(Path folder, String format, Converter converter, List<Transformation<SourceRecord>> transforms) {}

  public static void main(String[] args) throws Exception {
    KEYS.configure(Map.of("schemas.enable", "false"), true);
    var forms = new ArrayList<Form>();
    try (var files = Files.newDirectoryStream(Path.of("forms"))) {
      for (Path file : files) forms.add(form(Path.of(args[0]).resolve(file.getFileName()), read(file)));
    }
    DebeziumEngine.ChangeConsumer<RecordChangeEvent<SourceRecord>> consumer = (events, committer) -> {
      // The topic without a point holds changes of schema, which belong to no table's folder.
      var records = events.stream().map(RecordChangeEvent::record).filter(r -> r.topic().contains(".")).toList();
      try {
        write(forms, records);
        if (!Files.exists(Path.of("withhold"))) {
          for (var event : events) committer.markProcessed(event);
          committer.markBatchFinished();
        }
        var lines = records.stream().map(record -> record.topic() + " " + new String(key(record), UTF_8)).toList();
        Files.write(Path.of("journal"), lines, APPEND);
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    };
    DebeziumEngine.create(ChangeEventFormat.of(Connect.class))
        .using(read(Path.of("connector.properties")))
        .notifying(consumer)
        .using((succeeded, message, error) -> {
          System.err.println(message);
          if (error != null) error.printStackTrace();
          Runtime.getRuntime().halt(1);
        })
        .build()
        .run();
  }

  @SuppressWarnings("unchecked")
  static Form form(Path folder, Properties settings) throws ClassNotFoundException {
    var converter = Utils.newInstance(settings.getProperty("value.converter"), Converter.class);
    converter.configure(under("value.converter.", settings), false);
    var transforms = new ArrayList<Transformation<SourceRecord>>();
    for (String name : settings.getProperty("transforms", "").split(",")) {
      if (name.isEmpty()) continue;
      var own = under("transforms." + name + ".", settings);
      Transformation<SourceRecord> transform = Utils.newInstance((String) own.remove("type"), Transformation.class);
      transform.configure(own);
      transforms.add(transform);
    }
    return new Form(folder, settings.getProperty("format"), converter, transforms);
  }

  static void write(List<Form> forms, List<SourceRecord> records) throws IOException {
    var offsets = Files.exists(KAFKA_OFFSETS) ? read(KAFKA_OFFSETS) : new Properties();
    for (Form form : forms) {
      var files = new LinkedHashMap<Path, List<SourceRecord>>();
      var open = new HashMap<String, List<SourceRecord>>();
      for (SourceRecord record : records) {
        int partition = Utils.toPositive(Utils.murmur2(key(record))) % PARTITIONS;
        for (var transform : form.transforms) record = record == null ? null : transform.apply(record);
        if (record == null) continue;
        String stem = "%s/%s/partition=%d/%2$s+%3$d".formatted(form.folder, record.topic(), partition);
        long offset = Long.parseLong(offsets.getProperty(stem, "0"));
        offsets.setProperty(stem, Long.toString(offset + 1));
        if (record.value() == null) continue; // The sink leaves out tombstones under behavior.on.null.values=ignore.
        var file = open.get(stem);
        // A file of Avro or Parquet has one schema, so another schema starts another file.
        if (file == null || !form.format.equals("json") && !file.get(0).valueSchema().equals(record.valueSchema())) {
          open.put(stem, file = new ArrayList<>());
          files.put(Path.of("%s+%010d.%s".formatted(stem, offset, form.format)), file);
        }
        file.add(record);
      }
      for (var file : files.entrySet()) {
        Files.deleteIfExists(UPLOAD);
        switch (form.format) {
          case "json" -> writeJson(form.converter, file.getValue());
          case "avro" -> writeAvro(file.getValue());
          case "parquet" -> writeParquet(file.getValue());
          default -> throw new IllegalArgumentException(form.format);
        }
        Files.createDirectories(file.getKey().getParent());
        Files.move(UPLOAD, file.getKey(), REPLACE_EXISTING);
      }
    }
    try (var out = Files.newBufferedWriter(UPLOAD)) {
      offsets.store(out, null);
    }
    Files.move(UPLOAD, KAFKA_OFFSETS, ATOMIC_MOVE);
  }

  static void writeJson(Converter converter, List<SourceRecord> records) throws IOException {
    try (var out = Files.newOutputStream(UPLOAD)) {
      for (var record : records) {
        out.write(converter.fromConnectData(record.topic(), record.valueSchema(), record.value()));
        out.write('\n');
      }
    }
  }

  static void writeAvro(List<SourceRecord> records) throws IOException {
    try (var out = new DataFileWriter<>(new GenericDatumWriter<>())) {
      out.create(AVRO.fromConnectSchema(records.get(0).valueSchema()), UPLOAD.toFile());
      for (var record : records) out.append(AVRO.fromConnectData(record.valueSchema(), record.value()));
    }
  }

  static void writeParquet(List<SourceRecord> records) throws IOException {
    Schema schema = records.get(0).valueSchema();
    // The S3 sink keeps the old form of lists unless an element may be null, which that form cannot hold.
    HADOOP.setBoolean("parquet.avro.write-old-list-structure", !hasOptionalElements(schema));
    var builder = AvroParquetWriter.builder(new LocalOutputFile(UPLOAD))
        .withSchema(AVRO.fromConnectSchema(schema))
        .withDataModel(GenericData.get())
        .withConf(HADOOP)
        .withCompressionCodec(CompressionCodecName.SNAPPY);
    try (var out = builder.build()) {
      for (var record : records) out.write(AVRO.fromConnectData(schema, record.value()));
    }
  }

  static boolean hasOptionalElements(Schema schema) {
    return switch (schema.type()) {
      case STRUCT -> schema.fields().stream().anyMatch(field -> hasOptionalElements(field.schema()));
      case ARRAY -> schema.valueSchema().isOptional() || hasOptionalElements(schema.valueSchema());
      default -> false;
    };
  }

  static byte[] key(SourceRecord record) {
    return record.key() == null ? new byte[0] : KEYS.fromConnectData(record.topic(), record.keySchema(), record.key());
  }

  static Map<String, Object> under(String prefix, Properties settings) {
    return Utils.entriesWithPrefix(Utils.propsToMap(settings), prefix);
  }

  static Properties read(Path file) throws IOException {
    var properties = new Properties();
    try (var in = Files.newBufferedReader(file)) {
      properties.load(in);
    }
    return properties;
  }
}
