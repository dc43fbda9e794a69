import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.StringSerializer;

/** Sends "KEY tab VALUE" lines to a topic and prints the place that the client reports for each. Arguments: ADDRESS TOPIC. */
public class Acknowledgements {
    public static void main(String[] args) throws Exception {
        List<String> lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).lines().toList();
        Map<String, Object> settings = Map.of("bootstrap.servers", args[0]);
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            List<Future<RecordMetadata>> sent = new ArrayList<>();
            for (String line : lines) {
                String[] fields = line.split("\t");
                sent.add(producer.send(new ProducerRecord<>(args[1], fields[0], fields[1])));
            }
            for (int i = 0; i < lines.size(); i++) {
                RecordMetadata told = sent.get(i).get();
                System.out.println("Partition:" + told.partition() + "\tOffset:" + told.offset() + "\t" + lines.get(i));
            }
        }
    }
}
