import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.config.TopicBuilder;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaAdmin;
import org.springframework.kafka.core.KafkaTemplate;

/** A Spring application that declares the topic "shipments" and copies "orders" into it. Argument: ADDRESS. */
@Configuration(proxyBeanMethods = false)
@EnableKafka
public class Relay {
    private static String address;

    record Listener(KafkaTemplate<String, String> template) {
        @KafkaListener(topics = "orders", groupId = "shipping")
        void ship(ConsumerRecord<String, String> order) {
            template.send("shipments", order.key(), order.value());
        }
    }

    public static void main(String[] args) {
        address = args[0];
        new AnnotationConfigApplicationContext(Relay.class).registerShutdownHook();
    }

    @Bean
    KafkaAdmin admin() {
        return new KafkaAdmin(Map.of("bootstrap.servers", address));
    }

    @Bean
    NewTopic shipments() {
        return TopicBuilder.name("shipments").partitions(3).build();
    }

    @Bean
    Listener listener() {
        Map<String, Object> settings = Map.of("bootstrap.servers", address);
        var producers = new DefaultKafkaProducerFactory<>(settings, new StringSerializer(), new StringSerializer());
        return new Listener(new KafkaTemplate<>(producers));
    }

    @Bean
    ConcurrentKafkaListenerContainerFactory<String, String> kafkaListenerContainerFactory() {
        Map<String, Object> settings = Map.of("bootstrap.servers", address, "auto.offset.reset", "earliest");
        var factory = new ConcurrentKafkaListenerContainerFactory<String, String>();
        factory.setConsumerFactory(new DefaultKafkaConsumerFactory<>(settings, new StringDeserializer(), new StringDeserializer()));
        return factory;
    }
}
