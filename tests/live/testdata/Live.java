import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** A producer, or a group of three. program.go gives the arguments and the lines. */
public class Live {
    private static final int MEMBERS = 3;
    private static final PrintStream OUT = new PrintStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16));
    private static volatile boolean stopping;

    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> fail(failure));
        new Timer(true).schedule(new TimerTask() {
            @Override
            public void run() {
                OUT.flush();
            }
        }, 0, 10);
        if (args[0].equals("produce")) {
            produce(args[1], args[2], args[3], args[4].equals("small"));
        } else {
            consume(args);
        }
        OUT.flush();
    }

    private static void fail(Throwable failure) {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
    }

    private static void produce(String address, String topic, String refreshMillis, boolean smallBatches) throws Exception {
        var settings = new HashMap<String, Object>(Map.of("bootstrap.servers", address, "metadata.max.age.ms", refreshMillis));
        if (smallBatches) {
            settings.put("batch.size", 512);
        }
        var lines = new BufferedReader(new InputStreamReader(System.in));
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            for (String line; (line = lines.readLine()) != null; ) {
                String[] fields = line.split(" ");
                producer.send(new ProducerRecord<>(topic, fields[0], fields[1]), (told, failure) -> {
                    if (failure != null) {
                        fail(failure);
                    }
                    OUT.println(told.partition());
                });
            }
        }
    }

    private static void consume(String[] args) throws Exception {
        var settings = new HashMap<String, Object>(Map.of("bootstrap.servers", args[1], "group.id", args[3], "auto.offset.reset", args[4]));
        if (!args[5].equals("0")) {
            for (String name : List.of("auto.commit.interval.ms", "heartbeat.interval.ms", "metadata.max.age.ms")) {
                settings.put(name, args[5]);
            }
        }
        int pauseEvery = Integer.parseInt(args[6]);
        Duration pause = Duration.ofMillis(Long.parseLong(args[7]));
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < MEMBERS; i++) {
            int member = i;
            threads.add(new Thread(() -> runMember(settings, args[2], member, pauseEvery, pause)));
        }
        threads.forEach(Thread::start);
        System.in.readAllBytes();
        stopping = true;
        for (Thread thread : threads) {
            thread.join();
        }
    }

    private static void runMember(Map<String, Object> settings, String topic, int member, int pauseEvery, Duration pause) {
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of(topic));
            for (long handled = 0; !stopping; ) {
                for (var record : consumer.poll(Duration.ofMillis(100))) {
                    if (++handled % pauseEvery == 0 && member == 0) {
                        LockSupport.parkNanos(pause.toNanos());
                    }
                    OUT.println(record.partition() + " " + record.key() + " " + record.value());
                }
            }
        }
    }
}
