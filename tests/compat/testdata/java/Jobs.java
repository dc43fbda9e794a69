import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Serves jobs with Apache Kafka's client, by the protocol that tests/harness/driver/remote describes. */
public class Jobs {
    record Job(int id, String operation, String addr, String topic, List<List<String>> records, String codec, String group,
               boolean latest, int count, int partitions, String setting, String value) {}

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Set<Integer> CANCELLED = ConcurrentHashMap.newKeySet();

    public static void main(String[] args) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            Job job = JSON.readValue(line, Job.class);
            if (job.operation().equals("cancel")) {
                CANCELLED.add(job.id());
            } else {
                new Thread(() -> run(job)).start();
            }
        }
        System.exit(0);
    }

    private static void run(Job job) {
        try {
            Object result = switch (job.operation()) {
                case "produce" -> produce(job);
                case "consume" -> consume(job);
                default -> administer(job);
            };
            reply(Map.of("id", job.id(), "done", true, "value", String.valueOf(result)));
        } catch (Exception failure) {
            reply(Map.of("id", job.id(), "done", true, "error", failure.toString()));
        }
    }

    private static void reply(Map<String, Object> fields) {
        System.out.println(JSON.valueToTree(fields).toString());
    }

    private static void tell(Job job, String key, String value, int partition, long offset) {
        reply(Map.of("id", job.id(), "key", Objects.toString(key, ""), "value", value, "partition", partition, "offset", "" + offset));
    }

    private static int produce(Job job) throws Exception {
        var settings = new HashMap<String, Object>(Map.of("bootstrap.servers", job.addr()));
        if (!job.codec().isEmpty()) {
            settings.put("compression.type", job.codec());
        }
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            var sent = job.records().stream().map(r -> producer.send(new ProducerRecord<>(job.topic(), r.get(0), r.get(1)))).toList();
            for (int i = 0; i < sent.size(); i++) {
                var told = sent.get(i).get();
                tell(job, job.records().get(i).get(0), job.records().get(i).get(1), told.partition(), told.offset());
            }
            return sent.size();
        }
    }

    private static int consume(Job job) {
        Map<String, Object> settings =
            Map.of("bootstrap.servers", job.addr(), "group.id", job.group(), "auto.offset.reset", job.latest() ? "latest" : "earliest");
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of(job.topic()));
            int read = 0;
            while (!CANCELLED.contains(job.id()) && (job.count() == 0 || read < job.count())) {
                for (var record : consumer.poll(Duration.ofMillis(200))) {
                    tell(job, record.key(), record.value(), record.partition(), record.offset());
                    read++;
                }
            }
            return read;
        }
    }

    private static Object administer(Job job) throws Exception {
        String topic = job.topic();
        var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        try (var admin = Admin.create(Map.of("bootstrap.servers", job.addr()))) {
            return switch (job.operation()) {
                case "partitions" -> admin.listTopics().names().get().contains(topic)
                    ? admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions().size()
                    : 0;
                case "create" -> admin.createTopics(List.of(new NewTopic(topic, job.partitions(), (short) 1))).all().get();
                case "grow" -> admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(job.partitions()))).all().get();
                case "set" -> {
                    var change = new AlterConfigOp(new ConfigEntry(job.setting(), job.value()), AlterConfigOp.OpType.SET);
                    yield admin.incrementalAlterConfigs(Map.of(resource, List.of(change))).all().get();
                }
                case "get" -> admin.describeConfigs(List.of(resource)).all().get().get(resource).get(job.setting()).value();
                case "delete" -> admin.deleteTopics(List.of(topic)).all().get();
                default -> throw new IllegalArgumentException("no operation " + job.operation());
            };
        }
    }
}
