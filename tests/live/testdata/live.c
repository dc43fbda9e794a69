// A producer, or a group of three, on librdkafka. program.go gives the arguments and the lines.
#include <librdkafka/rdkafka.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MEMBERS = 3, POLL_MS = 10 };

static char **args;
static atomic_bool stopping;

static void fail(const char *what, const char *cause) {
    fprintf(stderr, "%s: %s\n", what, cause);
    _exit(1);
}

static void check(const char *what, rd_kafka_resp_err_t err) {
    if (err) fail(what, rd_kafka_err2str(err));
}

static void set(rd_kafka_conf_t *conf, const char *name, const char *value) {
    char cause[256];
    if (rd_kafka_conf_set(conf, name, value, cause, sizeof cause) != RD_KAFKA_CONF_OK) fail(name, cause);
}

static rd_kafka_t *open_client(rd_kafka_type_t type, rd_kafka_conf_t *conf) {
    char cause[256];
    set(conf, "bootstrap.servers", args[2]);
    rd_kafka_t *client = rd_kafka_new(type, conf, cause, sizeof cause);
    if (!client) fail("starting", cause);
    return client;
}

static void refresh_every(rd_kafka_conf_t *conf, const char *millis) {
    set(conf, "topic.metadata.refresh.interval.ms", millis);
    // Left alone, this would follow the interval, and metadata would expire whenever the machine is busy.
    set(conf, "metadata.max.age.ms", "900000");
}

static void acknowledged(rd_kafka_t *client, const rd_kafka_message_t *message, void *unused) {
    check("a record failed", message->err);
    printf("%d\n", message->partition);
}

static void *report_acknowledgements(void *producer) {
    while (!stopping || rd_kafka_outq_len(producer) > 0) {
        rd_kafka_poll(producer, POLL_MS);
        fflush(stdout);
    }
    return NULL;
}

static void produce(void) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    refresh_every(conf, args[4]);
    if (strcmp(args[5], "small") == 0) {
        set(conf, "batch.num.messages", "8");
        set(conf, "max.in.flight", "5"); // or the backlog would sit in the socket, in order
    }
    rd_kafka_conf_set_dr_msg_cb(conf, acknowledged);
    rd_kafka_t *producer = open_client(RD_KAFKA_PRODUCER, conf);
    pthread_t reporter;
    pthread_create(&reporter, NULL, report_acknowledgements, producer);
    char key[64], value[256];
    while (scanf("%63s %255s", key, value) == 2) {
        rd_kafka_resp_err_t err;
        while ((err = rd_kafka_producev(producer, RD_KAFKA_V_TOPIC(args[3]), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                                        RD_KAFKA_V_KEY(key, strlen(key)), RD_KAFKA_V_VALUE(value, strlen(value)),
                                        RD_KAFKA_V_END)) == RD_KAFKA_RESP_ERR__QUEUE_FULL)
            usleep(1000);
        check("sending", err);
    }
    stopping = 1;
    pthread_join(reporter, NULL);
    rd_kafka_destroy(producer);
}

static rd_kafka_t *join_group(void) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    set(conf, "group.id", args[4]);
    set(conf, "auto.offset.reset", args[5]);
    // By default an offset may be committed before its record has been handled.
    set(conf, "enable.auto.offset.store", "false");
    if (atoi(args[6]) > 0) {
        set(conf, "auto.commit.interval.ms", args[6]);
        set(conf, "heartbeat.interval.ms", args[6]);
        refresh_every(conf, args[6]);
    }
    rd_kafka_t *consumer = open_client(RD_KAFKA_CONSUMER, conf);
    rd_kafka_poll_set_consumer(consumer);
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, args[3], RD_KAFKA_PARTITION_UA);
    check("subscribing", rd_kafka_subscribe(consumer, topics));
    rd_kafka_topic_partition_list_destroy(topics);
    return consumer;
}

static void *run_member(void *number) {
    int member = (intptr_t)number, pause_every = atoi(args[7]), pause_ms = atoi(args[8]);
    rd_kafka_t *consumer = join_group();
    for (long handled = 0; !stopping;) {
        rd_kafka_message_t *message = rd_kafka_consumer_poll(consumer, POLL_MS);
        if (!message) {
            fflush(stdout);
            continue;
        }
        if (message->err) fail("reading", rd_kafka_message_errstr(message));
        if (++handled % pause_every == 0 && member == 0) usleep(pause_ms * 1000);
        printf("%d %.*s %.*s\n", message->partition, (int)message->key_len,
               message->key ? (char *)message->key : "", (int)message->len, (char *)message->payload);
        // This fails only if the partition has been taken away, and then the record is read again.
        rd_kafka_offset_store(message->rkt, message->partition, message->offset);
        rd_kafka_message_destroy(message);
    }
    rd_kafka_consumer_close(consumer);
    rd_kafka_destroy(consumer);
    return NULL;
}

static void consume(void) {
    pthread_t threads[MEMBERS];
    for (intptr_t member = 0; member < MEMBERS; member++) pthread_create(&threads[member], NULL, run_member, (void *)member);
    while (getchar() != EOF) {
    }
    stopping = 1;
    for (int member = 0; member < MEMBERS; member++) pthread_join(threads[member], NULL);
}

int main(int argc, char **argv) {
    args = argv;
    if (strcmp(args[1], "produce") == 0)
        produce();
    else
        consume();
    return 0;
}
