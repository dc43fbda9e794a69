"""The operations, with kafka-python."""

from contextlib import closing

from job import Job
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.admin import ConfigResource


def _admin(job: Job) -> closing[KafkaAdminClient]:
    return closing(KafkaAdminClient(bootstrap_servers=job.addr))


def produce(job: Job) -> None:
    with closing(KafkaProducer(bootstrap_servers=job.addr, compression_type=job.compression())) as producer:
        sent = [(key, value, producer.send(job.topic, value, key)) for key, value in job.encoded_records()]
        for key, value, future in sent:
            told = future.get()
            job.tell(key, value, told.partition, told.offset)


def consume(job: Job) -> None:
    with closing(KafkaConsumer(job.topic, bootstrap_servers=job.addr, group_id=job.group, auto_offset_reset=job.reset())) as consumer:
        while job.wants_more():
            for records in consumer.poll(timeout_ms=1000).values():
                for record in records:
                    job.tell(record.key, record.value, record.partition, record.offset)


def partitions(job: Job) -> int:
    with _admin(job) as admin:
        return sum(len(topic["partitions"]) for topic in admin.describe_topics() if topic["name"] == job.topic)


def create(job: Job) -> None:
    with _admin(job) as admin:
        admin.create_topics({job.topic: {"num_partitions": job.partitions}})


def grow(job: Job) -> None:
    with _admin(job) as admin:
        admin.create_partitions({job.topic: job.partitions})


def set(job: Job) -> None:
    with _admin(job) as admin:
        outcome = admin.alter_configs([ConfigResource("topic", job.topic, {job.setting: job.value})])["topic"][job.topic]
        if outcome != "OK":
            raise RuntimeError(outcome)


def get(job: Job) -> str:
    with _admin(job) as admin:
        described = admin.describe_configs([ConfigResource("topic", job.topic)], config_filter="all")
        return described["topic"][job.topic][job.setting]["value"]


def delete(job: Job) -> None:
    with _admin(job) as admin:
        admin.delete_topics([job.topic])
